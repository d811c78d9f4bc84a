//! Stubborn sets (Valmari), a partial-order reduction: in each state, follows only some of the enabled
//! rules, which the others cannot disturb. It applies to nets without events, and preserves endings,
//! endless runs and the states aimed at. Once no rule is ignored for ever, it also preserves what can
//! fire and the peak of each counter. `net/packed/stubborn.rs` chooses the sets.

use std::sync::Arc;
use std::time::Duration;

use super::claim::Claim;
use super::explicit::ReducedSpace;
use super::view::View;
use super::{Engine, Status};
use crate::budget::Limit;
use crate::net::packed::{Aim, StubbornSets};
use crate::search::Tuning;
use crate::space::{Explorer, Space};

/// A pruned state costs far more than a plain one, so threads pay off sooner.
const STATES_ON_ONE_THREAD: u64 = 2000;

type Claims<'c> = Vec<(usize, &'c Claim)>;

/// It starts again in each turn, and so holds no memory in between.
pub struct StubbornSearch<'a>(pub Arc<View<'a>>);

impl Engine for StubbornSearch<'_> {
    fn resume(&mut self, slice: Duration) -> Status {
        let (view, budget) = (&*self.0, self.0.budget().part(slice));
        // With urgency, every step depends on every other.
        if view.net().timed().is_some() {
            return Status::Finished;
        }
        let tuning = Tuning { small: view.tuning().small.min(STATES_ON_ONE_THREAD), ..view.tuning() };
        let mut status = Status::Finished;
        for (claims, aim) in groups(view) {
            // Each search takes time to set up, even if it has none left to run.
            if budget.elapsed() > 2 * slice {
                return Status::Unfinished;
            }
            if search(view, claims, aim, Explorer { tuning, ..view.explorer(&budget) }) == Err(Limit::Time) {
                status = Status::Unfinished;
            }
        }
        status
    }
}

/// The claims that can share a search, and what it must aim at.
fn groups<'v>(view: &'v View) -> Vec<(Claims<'v>, Aim)> {
    let (mut groups, mut general, mut aim) = (Vec::new(), Vec::new(), Aim::Endings);
    for (index, claim) in view.open() {
        match claim {
            Claim::Never(query) => groups.push((vec![(index, claim)], Aim::Towards(view.net().relaxed(query)))),
            Claim::OneSafe(counters) => {
                aim = Aim::Peaks(counters.clone());
                general.push((index, claim));
            }
            Claim::Bounded => {}
            _ => general.push((index, claim)),
        }
    }
    if !general.is_empty() {
        groups.push((general, aim));
    }
    groups
}

/// Searches again, with more states expanded in full, until no rule is ignored.
fn search(view: &View, mut claims: Claims, aim: Aim, explorer: Explorer) -> Result<(), Limit> {
    let mut stubborn_sets = StubbornSets::new(view.net(), aim);
    loop {
        let reduced =
            ReducedSpace::search(view, &claims, Explorer { stubborn_sets: Some(&stubborn_sets), ..explorer })?;
        let (demanding, others): (Claims, Claims) = claims.iter().partition(|(_, claim)| needs_every_rule(claim));
        reduced.decide(&others)?;
        claims = demanding.into_iter().filter(|&(index, _)| view.board.is_open(index)).collect();
        if claims.is_empty() || !reduced.space.is_complete() {
            return Ok(());
        }
        let ignoring = states_that_ignore_a_rule(&reduced.space)?;
        if ignoring.is_empty() {
            return reduced.decide(&claims);
        }
        drop(reduced);
        stubborn_sets.in_full.extend(ignoring);
    }
}

fn needs_every_rule(claim: &Claim) -> bool {
    matches!(claim, Claim::OneSafe(_) | Claim::Fires(_) | Claim::Live | Claim::Reversible)
}

/// The ignoring problem: a final loop may put an enabled rule off for ever. Such a rule stays
/// enabled, so one state of the loop shows it.
fn states_that_ignore_a_rule(space: &Space) -> Result<Vec<Vec<u64>>, Limit> {
    let (net, mut states) = (space.explorer.net, Vec::new());
    for found in space.final_loops()? {
        space.explorer.budget.check()?;
        let state = space.layout.unpack(&space.witness_at(found.entry)?.state);
        if net.rules.indices().any(|rule| !found.rules.contains(&rule) && !net.hops(rule, &state).is_empty()) {
            states.push(state);
        }
    }
    Ok(states)
}
