//! The engines for large timed models, from the cheapest to the most general.
//!
//! Each has a first turn of limited length, so that none can keep the others waiting for ever.
//! Those that were short of time then start again, with a longer one.

use std::time::{Duration, Instant};

use super::Engine;
use super::board::Board;
use super::fragments::Fragments;
use super::inquiry::Inquire;
use super::max_plus::MaxPlus;
use super::periods::{Polling, Reminders};
use super::untimed::Untimed;
use super::zones::Zones;
use crate::explain::Subject;

/// The first turn and the second. No turn takes more than half of the time that is left.
type Turns = [Duration; 2];

const SHORTCUT: Turns = [Duration::from_secs(10), Duration::MAX];
/// Without time a net may be much the larger, or unbounded.
const UNTIMED: Turns = [Duration::from_millis(400), Duration::from_secs(10)];
const ZONES: Turns = [Duration::from_secs(2), Duration::MAX];

/// For benchmarks of the zone search, with no shortcut and no enumeration before it.
pub fn wants_zones_alone() -> bool {
    cfg!(feature = "internals") && std::env::var_os("GWCHECK_TIMED_ENGINE").is_some_and(|name| name == "zones")
}

pub fn take_turns<'a>(subject: Subject<'a>, board: &'a Board<'a>, wants_times: bool, inquire: Inquire) {
    let half_of_the_time = || subject.budget().time_left() / 2;
    if wants_zones_alone() {
        Zones { subject, board }.resume(half_of_the_time());
        return;
    }
    let engines: [(Box<dyn Engine + 'a>, Turns); _] = [
        (Box::new(Reminders { subject, board, wants_times, inquire }), SHORTCUT),
        (Box::new(MaxPlus { subject, board }), SHORTCUT),
        (Box::new(Fragments { subject, board, inquire }), SHORTCUT),
        (Box::new(Polling { subject, board, min_rounds: Polling::MANY_ROUNDS }), SHORTCUT),
        (Box::new(Untimed { subject, board }), UNTIMED),
        (Box::new(Zones { subject, board }), ZONES),
    ];
    let mut short_of_time = Vec::new();
    for (mut engine, [first, second]) in engines {
        if !board.is_answered() || (wants_times && !board.durations().are_exact()) {
            let began = Instant::now();
            engine.resume(first.min(half_of_the_time()));
            // An engine shares its turn out, so a part of it may have run out long before the whole.
            if began.elapsed() > first / 4 {
                short_of_time.push((engine, [first, second]));
            }
        }
    }
    short_of_time.sort_by_key(|&(_, [_, second])| second);
    for (mut engine, [first, second]) in short_of_time {
        if !board.is_answered() && half_of_the_time() > first {
            engine.resume(second.min(half_of_the_time()));
        }
    }
}
