//! A line on the terminal that shows a long run is alive.

use std::io::{IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, bounded};

use crate::search::{Progress, Supervision};
use crate::words;

/// A run that is over sooner shows nothing.
const QUIET: Duration = Duration::from_millis(300);
const CLEAR_LINE: &str = "\r\x1b[K";

pub fn with_progress<T>(work: impl FnOnce(&Supervision) -> T) -> T {
    if !stderr().is_terminal() || std::env::var_os("TERM").is_some_and(|name| name == "dumb") {
        return work(&Supervision::default());
    }
    let (sender, receiver) = bounded(4);
    std::thread::scope(|scope| {
        scope.spawn(move || display(&receiver));
        work(&Supervision { progress: Some(sender) })
    })
}

fn display(updates: &Receiver<Progress>) {
    let began = Instant::now();
    let mut is_shown = false;
    for Progress { states, bytes } in updates.iter().filter(|_| began.elapsed() > QUIET) {
        let line = format!(
            "{}, {}, {}",
            words::count(states, "state"),
            words::bytes(bytes),
            words::seconds(began.elapsed().as_secs_f64())
        );
        is_shown |= write!(stderr(), "{CLEAR_LINE}{line}").is_ok();
    }
    if is_shown {
        let _ = write!(stderr(), "{CLEAR_LINE}");
    }
}
