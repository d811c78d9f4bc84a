//! Reads a pipe or a device, which may never answer and may never end.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use crossbeam::channel::bounded;

use crate::budget::{Budget, Limit};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::explain::stopped;
use crate::read;
use crate::source::Source;

const BETWEEN_CHECKS: Duration = Duration::from_millis(20);
/// The bytes, the text, and the message that takes it to a worker.
const COPIES: u64 = 4;

pub fn read<R: Read>(
    name: &str,
    open: impl FnOnce() -> io::Result<R> + Send + 'static,
    budget: &Budget,
) -> Fallible<Arc<Source>> {
    let ((sender, receiver), room) = (bounded(1), budget.max_resident_bytes() / COPIES);
    // Nothing can interrupt a blocked read, so the thread is left behind if the budget runs out.
    std::thread::spawn(move || _ = sender.send(open().and_then(|input| read::read_bytes(input.take(room)))));
    let bytes = loop {
        if let Ok(bytes) = receiver.recv_timeout(BETWEEN_CHECKS) {
            break bytes.map_err(|error| Diagnostic::unreadable(name, error))?;
        }
        budget.check().map_err(|limit| stopped::unread(name, budget, limit))?;
    };
    if bytes.len() as u64 == room {
        return stopped::unread(name, budget, Limit::Memory).fail();
    }
    read::decode(name, &bytes)
}
