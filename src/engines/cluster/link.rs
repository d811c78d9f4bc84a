//! Exchanges between all processes, as one timely dataflow. Each exchange is an epoch, and timely's
//! progress tracking says when all that was sent in it has arrived.
//!
//! The timely worker has a thread of its own, so that it shows signs of life during any computation.

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::rc::Rc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::thread::Thread;
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, Sender, unbounded};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use timely::communication::Hooks;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::allocator::{Allocator, ProcessBuilder};
use timely::dataflow::operators::vec::Map;
use timely::dataflow::operators::{Exchange, Input, Probe};
use timely::dataflow::{InputHandle, ProbeHandle};
use timely::worker::Worker;

use super::Stop;
use super::batch::Batch;
use super::hosts::Hosts;
use crate::budget::Limit;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::words;

const HEARTBEAT: Duration = Duration::from_millis(250);
/// After a peer fell silent, so that the others notice that too before they lose this process.
const LINGER: Duration = Duration::from_secs(1);

#[derive(Clone, Serialize, Deserialize)]
struct Parcel {
    from: usize,
    to: usize,
    epoch: u64,
    /// The line of code that sent it. All must be at the same.
    line: u32,
    batches: Vec<Batch>,
    note: Vec<u8>,
}

/// The parcels of an epoch, or the peer that was lost.
type Arrival = Result<Vec<Parcel>, (usize, io::ErrorKind)>;

pub struct Link {
    pub rank: usize,
    names: Vec<String>,
    patience: Duration,
    orders: Sender<Vec<Parcel>>,
    arrivals: Receiver<Arrival>,
    worker: Thread,
    bytes_sent: Arc<AtomicU64>,
    failure: OnceLock<Diagnostic>,
    is_lost: OnceLock<()>,
}

impl Link {
    pub fn open(hosts: &Hosts, patience: Duration) -> Fallible<Self> {
        let ((orders, taken), (deliveries, arrivals), bytes_sent) = (unbounded(), unbounded(), Arc::default());
        let watch = |(peer, socket): (usize, Option<TcpStream>)| {
            let socket = socket.map(|socket| socket.set_read_timeout(Some(patience)).map(|()| socket)).transpose()?;
            Ok(socket.map(|socket| Watched {
                socket,
                peer,
                alarms: deliveries.clone(),
                bytes_sent: Arc::clone(&bytes_sent),
            }))
        };
        let sockets: io::Result<Vec<_>> = hosts.connect(patience)?.into_iter().enumerate().map(watch).collect();
        let start = |sockets| {
            let hooks = Hooks::default();
            let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
            let (mut builders, guard) = initialize_networking_from_sockets(local, sockets, hosts.rank, 1, hooks)?;
            // Nothing waits for timely's threads: they end with the process, once all have said that they are done.
            std::mem::forget(guard);
            let builder = builders.remove(0);
            let work = move || {
                // Without a timer, the worker spins instead of parking.
                let worker = Worker::new(Default::default(), Allocator::Tcp(builder.build()), Some(Instant::now()));
                serve(worker, &taken, &deliveries)
            };
            std::thread::Builder::new().spawn(work)
        };
        let worker = sockets
            .and_then(start)
            .map_err(|error| Diagnostic::error("peer-lost", format!("cannot use the connections: {error}")))?;
        let (rank, names, worker) = (hosts.rank, hosts.names(), worker.thread().clone());
        Ok(Self {
            rank,
            names,
            patience,
            orders,
            arrivals,
            worker,
            bytes_sent,
            failure: OnceLock::new(),
            is_lost: OnceLock::new(),
        })
    }

    pub fn peers(&self) -> usize {
        self.names.len()
    }

    pub fn name(&self, rank: usize) -> &str {
        &self.names[rank]
    }

    pub fn bytes_sent(&self) -> u64 {
        self.bytes_sent.load(Relaxed)
    }

    /// All later exchanges fail.
    pub fn fail(&self, error: Diagnostic) {
        self.failure.get_or_init(|| error);
    }

    /// Sends each process, by rank, its batches and a note. Returns the batches and notes for this one.
    #[track_caller]
    pub(super) fn trade<T: Serialize + DeserializeOwned>(
        &self,
        mut outgoing: Vec<(Vec<Batch>, T)>,
    ) -> Result<(Vec<Batch>, Vec<T>), Stop> {
        self.failure.get().map_or(Ok(()), |_| Err(Stop::Broken))?;
        let (line, mut batches) = (std::panic::Location::caller().line(), std::mem::take(&mut outgoing[self.rank].0));
        let pack = |(to, (batches, note)): (usize, (Vec<Batch>, T))| Parcel {
            from: self.rank,
            to,
            epoch: 0,
            line,
            batches,
            note: bincode::serialize(&note).unwrap_or_default(),
        };
        let mut notes = Vec::new();
        for mut parcel in self.exchange(outgoing.into_iter().enumerate().map(pack).collect())? {
            batches.append(&mut parcel.batches);
            notes.push(bincode::deserialize(&parcel.note).ok().filter(|_| parcel.line == line).ok_or_else(|| {
                self.fail(Diagnostic::error(
                    "peer-mismatch",
                    format!("{} is out of step: it is another build, or it has failed", self.name(parcel.from)),
                ));
                Stop::Broken
            })?);
        }
        Ok((batches, notes))
    }

    /// What each process has, by rank.
    #[track_caller]
    pub(super) fn gather<T: Clone + Serialize + DeserializeOwned>(&self, own: T) -> Result<Vec<T>, Stop> {
        Ok(self.trade(vec![(Vec::new(), own); self.peers()])?.1)
    }

    /// A limit that any process has hit stops all.
    #[track_caller]
    pub(super) fn together<T>(&self, own: Result<T, Limit>) -> Result<T, Stop> {
        match self.gather(own.as_ref().err().copied())?.into_iter().flatten().next() {
            Some(limit) => Err(Stop::Limit(limit)),
            None => own.map_err(Stop::Limit),
        }
    }

    /// In the order of their senders.
    fn exchange(&self, parcels: Vec<Parcel>) -> Result<Vec<Parcel>, Stop> {
        let _ = self.orders.send(parcels);
        self.worker.unpark();
        self.arrivals.recv().unwrap_or(Err((self.rank, io::ErrorKind::Other))).map_err(|(peer, kind)| {
            let is_silent = matches!(kind, io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut);
            let how = if is_silent {
                format!("it has been silent for {}", words::seconds(self.patience.as_secs_f64()))
            } else {
                "its connection has closed".into()
            };
            self.fail(Diagnostic::error("peer-lost", format!("{} is lost: {how}", self.name(peer))));
            self.is_lost.get_or_init(|| std::thread::sleep(if is_silent { LINGER } else { LINGER / 10 }));
            Stop::Broken
        })
    }

    /// No process leaves before all have come here, so one that is lost from now on has missed nothing.
    pub fn close(self) -> Fallible<()> {
        let failure = self.failure.get().cloned();
        if self.is_lost.get().is_none() {
            let _ = self.exchange(Vec::new());
        }
        failure.map_or(Ok(()), Diagnostic::fail)
    }
}

fn serve(mut worker: Worker, orders: &Receiver<Vec<Parcel>>, deliveries: &Sender<Arrival>) {
    let (mut post, mut pulse, probe) = (InputHandle::new(), InputHandle::new(), ProbeHandle::new());
    let inbox = Rc::new(RefCell::new(Vec::<Parcel>::new()));
    worker.dataflow::<u64, _, _>(|scope| {
        let inbox = Rc::clone(&inbox);
        let parcels = scope.input_from(&mut post).container::<Vec<Parcel>>().exchange(|parcel| parcel.to as u64);
        parcels.map(move |parcel| inbox.borrow_mut().push(parcel)).probe_with(&probe);
    });
    worker.dataflow::<u64, _, _>(|scope| {
        scope.input_from(&mut pulse).container::<Vec<u64>>().exchange(|&peer| peer).probe();
    });
    let (mut sent, mut delivered, mut next_beat) = (0, 0, Instant::now());
    loop {
        if let Ok(parcels) = orders.try_recv() {
            parcels.into_iter().for_each(|parcel| post.send(Parcel { epoch: sent, ..parcel }));
            sent += 1;
            post.advance_to(sent);
        }
        if Instant::now() >= next_beat {
            (0..worker.peers() as u64).for_each(|peer| pulse.send(peer));
            pulse.advance_to(pulse.time() + 1);
            next_beat = Instant::now() + HEARTBEAT;
        }
        worker.step_or_park(Some(HEARTBEAT));
        if delivered < sent && !probe.less_than(&sent) {
            // A quicker peer may be in the next epoch already.
            let mut parcels: Vec<Parcel> =
                inbox.borrow_mut().extract_if(.., |parcel| parcel.epoch == delivered).collect();
            parcels.sort_by_key(|parcel| parcel.from);
            let _ = deliveries.send(Ok(parcels));
            delivered += 1;
        }
    }
}

/// A connection that reports its own failure. Timely would panic, and not say which peer it lost.
struct Watched {
    socket: TcpStream,
    peer: usize,
    alarms: Sender<Arrival>,
    bytes_sent: Arc<AtomicU64>,
}

impl Watched {
    fn attempt(&mut self, mut transfer: impl FnMut(&mut TcpStream) -> io::Result<usize>) -> usize {
        let kind = loop {
            match transfer(&mut self.socket).map_err(|error| error.kind()) {
                Ok(0) => break io::ErrorKind::UnexpectedEof,
                Ok(bytes) => return bytes,
                Err(io::ErrorKind::Interrupted) => {}
                Err(kind) => break kind,
            }
        };
        let _ = self.alarms.send(Err((self.peer, kind)));
        loop {
            std::thread::park();
        }
    }
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.attempt(|socket| socket.read(buffer)))
    }
}

impl Write for Watched {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.attempt(|socket| socket.write(bytes));
        self.bytes_sent.fetch_add(written as u64, Relaxed);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Watched {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self {
            socket: self.socket.try_clone()?,
            peer: self.peer,
            alarms: self.alarms.clone(),
            bytes_sent: Arc::clone(&self.bytes_sent),
        })
    }

    fn set_nonblocking(&self, is_nonblocking: bool) -> io::Result<()> {
        self.socket.set_nonblocking(is_nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.socket.shutdown(how)
    }
}
