//! An executor in a process of its own. Whatever a model does there, its memory comes back and the batch goes on.
//!
//! The worker is the same command with `--worker THREADS` in front. It reads requests from standard
//! input, and writes replies to standard output, each as a line of JSON.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crossbeam::channel::{RecvTimeoutError, Sender, bounded};
use serde::{Deserialize, Serialize};

use super::executor::{Executor, Reply, Request};
use crate::batch::job::Job;
use crate::batch::machine::{Share, thread_pool};
use crate::budget::{Limit, Progress, Supervision, Watchdog, resident_bytes};
use crate::diagnostic::Fallible;

/// The watchdog's exit code is this, plus the index of the limit.
const FIRST_EXIT_CODE: i32 = 10;
const LIMITS: [Limit; 3] = [Limit::Time, Limit::Memory, Limit::Interrupted];
const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

#[derive(Serialize, Deserialize)]
enum Message {
    Progress(Progress),
    /// With the bytes that the worker then holds, if its work took long enough to be measured.
    Reply(Reply, u64),
}

fn send(out: &mut dyn Write, message: &impl Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut out, message)?;
    out.write_all(b"\n").and_then(|()| out.flush())
}

/// The batch's end of the connection.
pub struct Worker {
    process: Child,
    replies: BufReader<ChildStdout>,
    /// Its drop ends the thread that passes an interruption on.
    _alive: Sender<()>,
    /// After the last reply.
    pub resident_bytes: u64,
}

impl Worker {
    pub fn start(threads: usize, supervision: &Supervision) -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["--worker", &threads.to_string()]).args(std::env::args_os().skip(1));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(process.stdout.take().expect("it is piped"));
        let ((alive, is_alive), interrupted, id) = (bounded(0), Arc::clone(&supervision.interrupted), process.id());
        std::thread::Builder::new().spawn(move || {
            while is_alive.recv_timeout(BETWEEN_LOOKS) == Err(RecvTimeoutError::Timeout) {
                if interrupted.load(Relaxed) {
                    return system::interrupt(id);
                }
            }
        })?;
        Ok(Self { process, replies, _alive: alive, resident_bytes: 0 })
    }

    /// The error is the reply to give in place of a worker that has ended.
    pub fn ask(&mut self, request: &Request, share: Share, supervision: &Supervision) -> Result<Reply, Reply> {
        self.exchange(request, share, supervision).map_err(|_| {
            self.process.stdin = None;
            let status = match self.process.wait() {
                Ok(status) => status,
                Err(error) => return Reply::internal_error(error),
            };
            match status.code().and_then(|code| LIMITS.get(usize::try_from(code - FIRST_EXIT_CODE).ok()?)) {
                Some(&limit) => Reply::Stopped(limit),
                None if supervision.is_interrupted() => Reply::Stopped(Limit::Interrupted),
                None => Reply::internal_error(format!("its process ended with {status}")),
            }
        })
    }

    fn exchange(&mut self, request: &Request, share: Share, supervision: &Supervision) -> io::Result<Reply> {
        send(self.process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?, &(request, share))?;
        loop {
            let mut line = String::new();
            self.replies.read_line(&mut line)?;
            match parse(&line)? {
                Message::Progress(progress) => supervision.tell(progress),
                Message::Reply(reply, resident_bytes) => {
                    self.resident_bytes = resident_bytes;
                    return Ok(reply);
                }
            }
        }
    }
}

/// Payloads nest deeper than the parser allows by default. The limit on XML bounds them.
fn parse<T: for<'a> Deserialize<'a>>(line: &str) -> serde_json::Result<T> {
    let mut parser = serde_json::Deserializer::from_str(line);
    parser.disable_recursion_limit();
    T::deserialize(&mut parser)
}

impl Drop for Worker {
    /// It has nothing to save, and the system frees its memory faster than it would.
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The worker's end. It returns when the batch has no more requests.
pub fn serve(threads: usize, job: Job) -> Fallible<()> {
    let batch = system::parent_id();
    let watchdog = Watchdog::start(move |overdraft| {
        let index = LIMITS.iter().position(|&limit| Some(limit) == overdraft);
        if index.is_some() || system::parent_id() != batch {
            signal_hook::low_level::exit(FIRST_EXIT_CODE + index.unwrap_or(0) as i32);
        }
    });
    thread_pool(threads)?.install(|| {
        let mut executor = Executor::new(job);
        for line in io::stdin().lines() {
            let Some((request, share)) = line.ok().and_then(|line| parse::<(Request, Share)>(&line).ok()) else {
                break;
            };
            let budget = share.budget(job.supervision);
            let reply = watchdog.watch(&budget, || executor.serve(request, share, &budget));
            let was_measured = job.supervision.resident_bytes.swap(0, Relaxed) > 0;
            let message = Message::Reply(reply, if was_measured { resident_bytes() } else { 0 });
            if send(&mut io::stdout().lock(), &message).is_err() {
                break;
            }
        }
    });
    Ok(())
}

/// From a worker to its batch, which has the terminal's line.
pub fn forward(progress: Progress) {
    let _ = send(&mut io::stdout().lock(), &Message::Progress(progress));
}

#[cfg(unix)]
mod system {
    pub use std::os::unix::process::parent_id;

    use rustix::process::{Pid, Signal, kill_process};

    pub fn interrupt(process: u32) {
        if let Some(pid) = Pid::from_raw(process as i32) {
            let _ = kill_process(pid, Signal::TERM);
        }
    }
}

/// Ctrl-C reaches every process of a console, and a worker whose batch is gone ends at its next reply.
#[cfg(not(unix))]
mod system {
    pub fn parent_id() {}

    pub fn interrupt(_: u32) {}
}
