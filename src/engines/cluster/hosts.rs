//! Reads the hosts file, and connects each process with every other.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::diagnostic::{Diagnostic, Fallible};
use crate::source::{Source, Span};
use crate::words;

const MAX_HOSTS: usize = 1024;
const BETWEEN_TRIES: Duration = Duration::from_millis(5);
/// For a connection to be accepted, and for its first words.
const PROMPT: Duration = Duration::from_secs(1);
const GREETING_BYTES: usize = 64;

pub struct Hosts {
    pub rank: usize,
    hosts: Vec<(String, Vec<SocketAddr>, Span)>,
}

impl Hosts {
    pub fn read(source: &Arc<Source>, rank: usize) -> Fallible<Self> {
        let (mut hosts, mut offset) = (Vec::<(String, Vec<SocketAddr>, Span)>::new(), 0);
        for line in source.text.split_inclusive(['\n', '\r']) {
            let (text, start) =
                (line.split('#').next().unwrap_or("").trim(), offset + line.len() - line.trim_start().len());
            let span = source.span(start..start + text.len());
            let refuse =
                |why: String| Diagnostic::error("bad-hosts", format!("`{}` {why}", words::brief(text))).at(&span);
            offset += line.len();
            if text.is_empty() {
                continue;
            }
            let found = text.to_socket_addrs().map_err(|error| {
                refuse(format!("is no address: {error}")).help("write one `host:port` on each line")
            })?;
            let addresses: Vec<SocketAddr> = found.collect();
            if addresses.iter().any(|address| address.ip().is_unspecified() || address.port() == 0) {
                return refuse("does not name one host and port".into()).fail();
            } else if hosts.iter().any(|host| host.1 == addresses) {
                return refuse("is there twice".into()).fail();
            } else if hosts.len() == MAX_HOSTS {
                return refuse(format!("is past the limit of {MAX_HOSTS} processes")).fail();
            }
            hosts.push((text.into(), addresses, span));
        }
        if rank >= hosts.len() {
            let count = words::count(hosts.len(), "host");
            let message = format!("there is no rank {rank}: the file names {count}, and ranks start at 0");
            return Diagnostic::error("bad-hosts", message).at(&source.span(0..0)).fail();
        }
        Ok(Self { rank, hosts })
    }

    /// By rank, as in "process 1 (node7:2101)".
    pub fn names(&self) -> Vec<String> {
        self.hosts.iter().enumerate().map(|(rank, host)| format!("process {rank} ({})", host.0)).collect()
    }

    fn greeting(&self, rank: usize) -> String {
        let text = format!("gwcheck {rank} of {} version {}", self.hosts.len(), env!("CARGO_PKG_VERSION"));
        format!("{text:GREETING_BYTES$}")
    }

    /// Debian gives a machine's own name the address 127.0.1.1, which no other machine can reach. The
    /// address that those know it by is then not known here, so it listens on all.
    fn own_addresses(&self) -> Vec<SocketAddr> {
        let is_local = |addresses: &[SocketAddr]| addresses.iter().all(|address| address.ip().is_loopback());
        let (name, addresses, _) = &self.hosts[self.rank];
        let is_meant = name.parse::<SocketAddr>().is_ok() || name.starts_with("localhost:");
        if is_meant || !is_local(addresses) || self.hosts.iter().all(|host| is_local(&host.1)) {
            return addresses.clone();
        }
        addresses.iter().map(|address| SocketAddr::new(Ipv4Addr::UNSPECIFIED.into(), address.port())).collect()
    }

    /// By rank, with `None` for this one. Each calls those of lower rank.
    pub fn connect(&self, patience: Duration) -> Fallible<Vec<Option<TcpStream>>> {
        let (name, _, span) = &self.hosts[self.rank];
        let listener = TcpListener::bind(&self.own_addresses()[..])
            .and_then(|listener| listener.set_nonblocking(true).map(|()| listener));
        let listener = listener
            .map_err(|error| Diagnostic::error("bad-hosts", format!("cannot listen on {name}: {error}")).at(span))?;
        let (mut sockets, began) = (Vec::from_iter(self.hosts.iter().map(|_| None)), Instant::now());
        loop {
            for (rank, socket) in sockets[..self.rank].iter_mut().enumerate().filter(|(_, socket)| socket.is_none()) {
                let call = |address| self.greet(TcpStream::connect_timeout(address, PROMPT).ok()?).ok();
                *socket = self.hosts[rank].1.iter().find_map(call);
            }
            while let Ok((socket, _)) = listener.accept() {
                // Whatever else knocks at the port is ignored.
                let Ok(socket) = self.greet(socket) else { continue };
                let Ok((rank, greeting)) = hear(&socket, PROMPT) else { continue };
                self.require(rank, &greeting)?;
                if rank <= self.rank || sockets[rank].replace(socket).is_some() {
                    return Diagnostic::error("peer-mismatch", format!("two processes have the rank {rank}")).fail();
                }
            }
            let absent: Vec<usize> =
                (0..sockets.len()).filter(|&rank| rank != self.rank && sockets[rank].is_none()).collect();
            if absent.is_empty() {
                break;
            } else if began.elapsed() > patience {
                return self.absent(&absent, patience).fail();
            }
            std::thread::sleep(BETWEEN_TRIES);
        }
        for (rank, socket) in sockets[..self.rank].iter().flatten().enumerate() {
            self.require(rank, &hear(socket, patience).map_err(|_| self.absent(&[rank], patience))?.1)?;
        }
        Ok(sockets)
    }

    fn greet(&self, mut socket: TcpStream) -> io::Result<TcpStream> {
        socket.set_nonblocking(false)?;
        socket.set_nodelay(true)?;
        socket.write_all(self.greeting(self.rank).as_bytes()).map(|()| socket)
    }

    fn require(&self, rank: usize, greeting: &str) -> Fallible<()> {
        if rank < self.hosts.len() && greeting == self.greeting(rank) {
            return Ok(());
        }
        let message = format!("a peer is `{}`, where `{}` was expected", greeting.trim(), self.greeting(rank).trim());
        Diagnostic::error("peer-mismatch", message)
            .help("use one version of gwcheck and one hosts file everywhere")
            .fail()
    }

    fn absent(&self, ranks: &[usize], patience: Duration) -> Diagnostic {
        let (names, time) = (self.names(), words::seconds(patience.as_secs_f64()));
        let absent = words::list(ranks.iter().map(|&rank| &names[rank]), "and");
        let error = Diagnostic::error("peer-lost", format!("{absent} did not join within {time}"));
        error.at(&self.hosts[ranks[0]].2).help("start a process for each line, or raise `--peer-timeout`")
    }
}

/// The rank that a peer claims, and its whole greeting.
fn hear(mut socket: &TcpStream, patience: Duration) -> io::Result<(usize, String)> {
    let mut bytes = [0; GREETING_BYTES];
    socket.set_read_timeout(Some(patience))?;
    socket.read_exact(&mut bytes)?;
    let greeting = String::from_utf8_lossy(&bytes).into_owned();
    let rank = greeting.strip_prefix("gwcheck ").and_then(|rest| rest.split(' ').next()?.parse().ok());
    rank.map(|rank| (rank, greeting)).ok_or(io::ErrorKind::InvalidData.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_is_loopback_only_at_home_listens_where_others_can_call() {
        let listens_on = |lines: [(&str, &str); 2]| {
            let host =
                |(name, address): (&str, &str)| (name.into(), vec![address.parse().unwrap()], Span::detached("", ""));
            Hosts { rank: 0, hosts: lines.map(host).into() }.own_addresses()[0].to_string()
        };
        let (remote, local) = (("b:2", "192.0.2.2:2"), ("a:2", "127.0.1.1:2"));
        assert_eq!(listens_on([("a:1", "127.0.1.1:1"), remote]), "0.0.0.0:1");
        assert_eq!(listens_on([("a:1", "127.0.1.1:1"), local]), "127.0.1.1:1");
        assert_eq!(listens_on([("a:1", "192.0.2.1:1"), remote]), "192.0.2.1:1");
        assert_eq!(listens_on([("127.0.0.1:1", "127.0.0.1:1"), remote]), "127.0.0.1:1");
    }
}
