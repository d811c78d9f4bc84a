//! Counts all states by decision diagrams, in turns with the enumeration. That wins where a net has no structure to
//! share, proves that a net has no end, and alone counts zones and queues.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::diagrams::{Counts, System, Tally};
use super::explicit::pace::Pace;
use super::explored::Census;
use super::method::Technique;
use super::portfolio::unfold;
use crate::budget::{Budget, Limit};
use crate::explain::Subject;
use crate::net::runs::min_states;
use crate::space::{End, Plan, Purpose};

const LEAST_TURN: Duration = Duration::from_millis(20);

/// The error is what the enumeration has found without coming to an end.
pub fn count(subject: Subject) -> Result<Counts, Box<Census>> {
    let (explorer, budget) = (subject.explorer, subject.budget());
    let begin =
        || System::of(explorer.net, || unfold(explorer).map(Arc::new)).map(|system| Tally::new(explorer, system));
    let mut tally = budget.optional(begin).ok().flatten();
    let (mut search, mut pace, mut spent) =
        (explorer.begin(Plan::new(Purpose::Count)), Pace::default(), Duration::ZERO);
    let evident_states = min_states(explorer.net);
    loop {
        let began = Instant::now();
        let known_states = tally.as_ref().map_or(0.0, |tally| tally.race.progress()).max(evident_states);
        let time = pace.allowance(known_states, budget).saturating_sub(spent);
        if time >= LEAST_TURN && tally.is_some() && budget.check_time().is_ok() {
            if let Some(counts) = take_turn(&mut tally, &budget.part(time)) {
                return Ok(counts);
            }
            spent += began.elapsed();
        } else if let Some(glance) = search.advance() {
            pace.note(&glance, began.elapsed());
        } else {
            break;
        }
    }
    let space = search.finish();
    let may_be_finite = matches!(space.end, End::Limit(_)) && space.pump.is_none();
    let census = Census::of(subject, space);
    may_be_finite.then(|| take_turn(&mut tally, budget)).flatten().map_or_else(|| census.into_counts(subject), Ok)
}

/// Drops the tally if more time would not help it.
fn take_turn(tally: &mut Option<Tally>, turn: &Budget) -> Option<Counts> {
    let counts = tally.as_mut()?.run(turn);
    tally.take_if(|_| counts != Err(Limit::Time));
    counts.ok()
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
