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

/// What an exchange is about. Each has one type of payload, and a process that sends another topic
/// than its peers is out of step.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Topic {
    // Around a search.
    Agreement,
    OpenClaims,
    BytesSent,
    Status,
    // The search.
    Allocated,
    Names,
    States,
    Admitted,
    StateCount,
    Summary,
    // The analyses of its states.
    Witness,
    Parent,
    Matched,
    Frontier,
    Unfired,
    Budget,
    Zones,
    CutOffZone,
    LateArrival,
    Arrival,
}

#[derive(Clone, Serialize, Deserialize)]
struct Packet {
    from: usize,
    to: usize,
    epoch: u64,
    topic: Topic,
    batches: Vec<Batch>,
    payload: Vec<u8>,
}

/// The packets of an epoch, or the peer that was lost.
type Received = Result<Vec<Packet>, (usize, io::ErrorKind)>;

pub struct Link {
    pub rank: usize,
    names: Vec<String>,
    patience: Duration,
    outgoing: Sender<Vec<Packet>>,
    incoming: Receiver<Received>,
    worker: Thread,
    bytes_sent: Arc<AtomicU64>,
    failure: OnceLock<Diagnostic>,
    is_lost: OnceLock<()>,
}

impl Link {
    pub fn open(hosts: &Hosts, patience: Duration) -> Fallible<Self> {
        let ((outgoing, to_send), (received, incoming)) = (unbounded(), unbounded());
        let monitor = Monitor { failures: received.clone(), bytes_sent: Arc::default() };
        let watch = |(peer, socket): (usize, Option<TcpStream>)| {
            let Some(socket) = socket else { return Ok(None) };
            socket.set_read_timeout(Some(patience))?;
            Ok(Some(Watched { socket, peer, monitor: monitor.clone() }))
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
                serve(worker, &to_send, &received)
            };
            std::thread::Builder::new().spawn(work)
        };
        let worker = sockets
            .and_then(start)
            .map_err(|error| Diagnostic::error("peer-lost", format!("cannot use the connections: {error}")))?;
        let (rank, names, worker) = (hosts.rank, hosts.names(), worker.thread().clone());
        let (bytes_sent, failure, is_lost) = (monitor.bytes_sent, OnceLock::new(), OnceLock::new());
        Ok(Self { rank, names, patience, outgoing, incoming, worker, bytes_sent, failure, is_lost })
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

    /// Sends each process, by rank, its batches and a payload. Returns the batches and payloads for this one.
    pub(super) fn all_to_all<T: Serialize + DeserializeOwned>(
        &self,
        topic: Topic,
        outgoing: Vec<(Vec<Batch>, T)>,
    ) -> Result<(Vec<Batch>, Vec<T>), Stop> {
        self.all_to_all_while(topic, outgoing, || {})
    }

    /// The same, with work to do while they travel. That work must not use the link.
    pub(super) fn all_to_all_while<T: Serialize + DeserializeOwned>(
        &self,
        topic: Topic,
        mut outgoing: Vec<(Vec<Batch>, T)>,
        meanwhile: impl FnOnce(),
    ) -> Result<(Vec<Batch>, Vec<T>), Stop> {
        if self.failure.get().is_some() {
            return Err(Stop::Broken);
        }
        let mut batches = std::mem::take(&mut outgoing[self.rank].0);
        let pack = |(to, (batches, payload)): (usize, (Vec<Batch>, T))| {
            let payload = postcard::to_stdvec(&payload).unwrap_or_default();
            Packet { from: self.rank, to, epoch: 0, topic, batches, payload }
        };
        self.send(outgoing.into_iter().enumerate().map(pack).collect());
        meanwhile();
        let mut payloads = Vec::new();
        for mut packet in self.receive()? {
            if packet.topic == topic
                && let Ok(payload) = postcard::from_bytes(&packet.payload)
            {
                batches.append(&mut packet.batches);
                payloads.push(payload);
            } else {
                let text = format!("{} is out of step: it is another build, or it has failed", self.name(packet.from));
                self.fail(Diagnostic::error("peer-mismatch", text));
                return Err(Stop::Broken);
            }
        }
        Ok((batches, payloads))
    }

    /// An all-gather: what each process has, by rank.
    pub fn gather<T: Clone + Serialize + DeserializeOwned>(&self, topic: Topic, own: T) -> Result<Vec<T>, Stop> {
        Ok(self.all_to_all(topic, vec![(Vec::new(), own); self.peers()])?.1)
    }

    /// What the process of the lowest rank has, of those that have something.
    pub(super) fn first<T: Clone + Serialize + DeserializeOwned>(
        &self,
        topic: Topic,
        own: Option<T>,
    ) -> Result<Option<T>, Stop> {
        Ok(self.gather(topic, own)?.into_iter().flatten().next())
    }

    /// A limit that any process has hit stops all.
    pub(super) fn together<T>(&self, topic: Topic, own: Result<T, Limit>) -> Result<T, Stop> {
        match self.first(topic, own.as_ref().err().copied())? {
            Some(limit) => Err(Stop::Limit(limit)),
            None => own.map_err(Stop::Limit),
        }
    }

    fn send(&self, packets: Vec<Packet>) {
        let _ = self.outgoing.send(packets);
        self.worker.unpark();
    }

    /// In the order of their senders.
    fn receive(&self) -> Result<Vec<Packet>, Stop> {
        self.incoming.recv().unwrap_or(Err((self.rank, io::ErrorKind::Other))).map_err(|(peer, kind)| {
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
            self.send(Vec::new());
            let _ = self.receive();
        }
        failure.map_or(Ok(()), Diagnostic::fail)
    }
}

fn serve(mut worker: Worker, outgoing: &Receiver<Vec<Packet>>, received: &Sender<Received>) {
    let (mut input, mut heartbeats, probe) = (InputHandle::new(), InputHandle::new(), ProbeHandle::new());
    let pending = Rc::new(RefCell::new(Vec::<Packet>::new()));
    worker.dataflow::<u64, _, _>(|scope| {
        let pending = Rc::clone(&pending);
        let packets = scope.input_from(&mut input).container::<Vec<Packet>>().exchange(|packet| packet.to as u64);
        packets.map(move |packet| pending.borrow_mut().push(packet)).probe_with(&probe);
    });
    worker.dataflow::<u64, _, _>(|scope| {
        scope.input_from(&mut heartbeats).container::<Vec<u64>>().exchange(|&peer| peer).probe();
    });
    let (mut sent, mut delivered, mut next_beat) = (0, 0, Instant::now());
    loop {
        if let Ok(packets) = outgoing.try_recv() {
            packets.into_iter().for_each(|packet| input.send(Packet { epoch: sent, ..packet }));
            sent += 1;
            input.advance_to(sent);
        }
        if Instant::now() >= next_beat {
            (0..worker.peers() as u64).for_each(|peer| heartbeats.send(peer));
            heartbeats.advance_to(heartbeats.time() + 1);
            next_beat = Instant::now() + HEARTBEAT;
        }
        worker.step_or_park(Some(HEARTBEAT));
        if delivered < sent && !probe.less_than(&sent) {
            // A quicker peer may be in the next epoch already.
            let mut packets: Vec<Packet> =
                pending.borrow_mut().extract_if(.., |packet| packet.epoch == delivered).collect();
            packets.sort_by_key(|packet| packet.from);
            let _ = received.send(Ok(packets));
            delivered += 1;
        }
    }
}

/// A connection that reports its own failure. Timely would panic, and not say which peer it lost.
struct Watched {
    socket: TcpStream,
    peer: usize,
    monitor: Monitor,
}

/// What all connections report to.
#[derive(Clone)]
struct Monitor {
    failures: Sender<Received>,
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
        let _ = self.monitor.failures.send(Err((self.peer, kind)));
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
        self.monitor.bytes_sent.fetch_add(written as u64, Relaxed);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Watched {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self { socket: self.socket.try_clone()?, peer: self.peer, monitor: self.monitor.clone() })
    }

    fn set_nonblocking(&self, is_nonblocking: bool) -> io::Result<()> {
        self.socket.set_nonblocking(is_nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.socket.shutdown(how)
    }
}
