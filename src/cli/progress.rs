//! A line on the terminal that shows how far a long run has come, and the signals that end it.

use std::io::{IsTerminal, Write, stderr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, bounded};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::budget::{Progress, Supervision};
use crate::words;

/// A run that is over sooner shows nothing.
const QUIET: Duration = Duration::from_millis(300);
const BETWEEN_LINES: Duration = Duration::from_millis(80);
const CLEAR_LINE: &str = "\r\x1b[K";
const BAR: usize = 20;

/// Ctrl-C and SIGTERM make the work wind up. A second Ctrl-C ends the process at once.
pub fn catch_signals(supervision: &Supervision) {
    let interrupted = || Arc::clone(&supervision.interrupted);
    // Where a signal cannot be caught, it ends the process as usual.
    let _ = flag::register_conditional_default(SIGINT, interrupted());
    let _ = flag::register(SIGINT, interrupted());
    let _ = flag::register(SIGTERM, interrupted());
}

pub fn with_progress<T>(work: impl FnOnce(&Supervision) -> T) -> T {
    with_display(display, work)
}

pub fn with_display<T>(display: fn(&Receiver<Progress>), work: impl FnOnce(&Supervision) -> T) -> T {
    if !stderr().is_terminal() || std::env::var_os("TERM").is_some_and(|name| name == "dumb") {
        return work(&Supervision::default());
    }
    let (sender, receiver) = bounded(256);
    std::thread::scope(|scope| {
        scope.spawn(move || display(&receiver));
        work(&Supervision { progress: Some(sender), ..Supervision::default() })
    })
}

fn display(updates: &Receiver<Progress>) {
    let (began, mut next) = (Instant::now(), QUIET);
    let mut batch = None;
    for update in updates {
        let search = match update {
            Progress::Batch { done, files } => {
                batch = Some((done, files)).filter(|_| files > 1);
                None
            }
            Progress::Search { states, bytes } => Some((states, bytes)),
        };
        if began.elapsed() >= next {
            next = began.elapsed() + BETWEEN_LINES;
            let bar =
                batch.map(|(done, files)| format!("[{:BAR$}] {done}/{files} files", "=".repeat(BAR * done / files)));
            let size =
                search.map(|(states, bytes)| format!("{}, {}", words::count(states, "state"), words::bytes(bytes)));
            let parts: Vec<_> =
                bar.into_iter().chain(size).chain([words::seconds(began.elapsed().as_secs_f64())]).collect();
            let _ = write!(stderr(), "{CLEAR_LINE}{}", parts.join(", "));
        }
    }
    if next > QUIET {
        let _ = write!(stderr(), "{CLEAR_LINE}");
    }
}
