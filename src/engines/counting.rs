//! Counts all states by decision diagrams, in turns with the enumeration. That wins where a net has no structure to
//! share, proves that a net has no end, and alone counts zones and queues.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::diagrams::{Counts, System, Tally};
use super::explored::Census;
use super::method::Technique;
use super::portfolio::unfold;
use crate::budget::Limit;
use crate::explain::Subject;
use crate::space::{End, Plan, Purpose};

const FIRST_TURN: Duration = Duration::from_millis(60);
/// Up to this time the two share alike. From then on the diagrams get so many turns for each of the enumeration's.
const SHORT_ENUMERATION: Duration = Duration::from_millis(300);
const LATER_TURNS: u32 = 4;

/// The error is what the enumeration has found without coming to an end.
pub fn count(subject: Subject) -> Result<Counts, Box<Census>> {
    let (explorer, budget) = (subject.explorer, subject.budget());
    let begin =
        || System::of(explorer.net, || unfold(explorer).map(Arc::new)).map(|system| Tally::new(explorer, system));
    let mut tally = budget.optional(begin).ok().flatten();
    let mut take_turn = |time: Duration| {
        let counts = tally.as_mut()?.run(&budget.part(time));
        tally.take_if(|_| counts != Err(Limit::Time));
        counts.ok()
    };
    let (mut search, mut time, mut enumerating) =
        (explorer.begin(Plan::new(Purpose::Count)), FIRST_TURN, Duration::ZERO);
    loop {
        let began = Instant::now();
        if let Some(counts) = take_turn(time) {
            return Ok(counts);
        }
        // A count can outlast its turn, and the enumeration then gets as much time back.
        let own_time = (FIRST_TURN / 4).max(enumerating / 2).max(began.elapsed().saturating_sub(time));
        let (began, mut is_over) = (Instant::now(), false);
        while !is_over && began.elapsed() < own_time {
            is_over = search.advance().is_none();
        }
        if is_over {
            break;
        }
        enumerating += began.elapsed();
        time = FIRST_TURN.max(began.elapsed() * if enumerating < SHORT_ENUMERATION { 1 } else { LATER_TURNS });
    }
    let space = search.finish();
    let may_be_finite = matches!(space.end, End::Limit(_)) && space.pump.is_none();
    let census = Census::of(subject, space);
    may_be_finite.then(|| take_turn(Duration::MAX)).flatten().map_or_else(|| census.into_counts(subject), Ok)
}

impl Census {
    /// Unless it is incomplete.
    pub fn into_counts(self, subject: Subject) -> Result<Counts, Box<Self>> {
        if self.shortfall.is_some() {
            return Err(self.into());
        }
        Ok(Counts {
            states: self.states.into(),
            edges: self.observations.edges.into(),
            bounds: self.observations.peaks[..subject.model.places.len()].to_vec().into(),
            peak_total: self.observations.peak_total,
            technique: Technique::Enumeration,
        })
    }
}
