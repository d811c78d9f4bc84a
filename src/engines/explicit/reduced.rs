//! The states of a view's net, made to answer for those of the original.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::budget::Limit;
use crate::engines::claim::{Claim, Finding};
use crate::engines::method::Technique;
use crate::engines::state_space::{Found, StateSpace, Target};
use crate::engines::view::View;
use crate::engines::{Engine, Status};
use crate::explain::Inconclusive;
use crate::model::Query;
use crate::net::packed::Watch;
use crate::net::{ByRule, Path, RuleId};
use crate::space::{End, Explorer, Glance, Lasso, Plan, Space};

/// Enumerates a net that reductions have made smaller. It starts again in each turn, and so holds no memory in between.
pub struct ReducedEnumeration<'a>(pub Arc<View<'a>>);

impl Engine for ReducedEnumeration<'_> {
    fn resume(&mut self, slice: Duration) -> Status {
        let (view, budget) = (&*self.0, self.0.budget().part(slice));
        let claims: Vec<_> = view.open().collect();
        if claims.is_empty() || !view.is_smaller() {
            return Status::Finished;
        }
        match ReducedSpace::search(view, &claims, view.explorer(&budget)).and_then(|space| space.decide(&claims)) {
            Err(Limit::Time) => Status::Unfinished,
            _ => Status::Finished,
        }
    }
}

pub struct ReducedSpace<'v> {
    view: &'v View<'v>,
    pub space: Space<'v>,
    technique: Technique,
}

impl<'v> ReducedSpace<'v> {
    /// Enumerates until the claims are refuted, and posts what single runs show.
    pub fn search(view: &'v View<'v>, claims: &[(usize, &Claim)], explorer: Explorer<'v>) -> Result<Self, Limit> {
        explorer.budget.check()?;
        let technique = if explorer.stubborn_sets.is_some() { Technique::StubbornSets } else { Technique::Enumeration };
        let bad_states: Vec<_> = claims.iter().map(|(_, claim)| claim.bad_state().unwrap_or(Query::FALSE)).collect();
        let is_enough = |glance: &Glance| {
            view.note_fired(glance.observations.fired_rules(), technique);
            claims.iter().zip(&bad_states).all(|(&(index, _), bad)| glance.has_seen(bad) || !view.board.is_open(index))
        };
        let watches = bad_states.iter().cloned().map(Watch::first).collect();
        let space = explorer.enumerate(Plan { watches, ..Plan::new(view.purpose) }, is_enough);
        view.board.states.fetch_max(space.states, Relaxed);
        view.board.edges.fetch_max(space.observations.edges, Relaxed);
        view.note_fired(space.observations.fired_rules(), technique);
        let this = Self { view, space, technique };
        this.post(claims, Coverage::Partial)?;
        if let End::Limit(limit) = this.space.end { Err(limit) } else { Ok(this) }
    }

    /// Posts what follows if these are all the states that matter to the claims.
    pub fn decide(&self, claims: &[(usize, &Claim)]) -> Result<(), Limit> {
        if self.space.is_complete() { self.post(claims, Coverage::Whole) } else { Ok(()) }
    }

    fn post(&self, claims: &[(usize, &Claim)], coverage: Coverage) -> Result<(), Limit> {
        let Self { view, space, technique } = self;
        for &(index, claim) in claims.iter().filter(|(index, _)| view.board.is_open(*index)) {
            let lifted = Lifted { view, space, index, claim, coverage, possible: OnceCell::new() };
            match view.board.refute(index, &lifted) {
                Err(Inconclusive::Limit(limit)) => return Err(limit),
                found => view.settle(index, found.ok(), *technique),
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Coverage {
    Partial,
    Whole,
}

/// The space as one claim sees it. A view preserves its claims and nothing else, so it answers only for this one.
struct Lifted<'l, 'v> {
    view: &'l View<'l>,
    space: &'l Space<'v>,
    index: usize,
    /// On the view's net.
    claim: &'l Claim,
    coverage: Coverage,
    possible: OnceCell<ByRule<bool>>,
}

/// What is found here and cannot be retold in the original leaves the claim open.
fn retold<T>(lifted: Option<T>) -> Found<T> {
    lifted.ok_or(Inconclusive::Incomplete).map(Some)
}

impl<'v> Lifted<'_, 'v> {
    fn whole(&self) -> Result<&Space<'v>, Inconclusive> {
        if self.is_complete() { Ok(self.space) } else { Err(Inconclusive::Incomplete) }
    }

    fn retell_loop(&self, lasso: Option<&Lasso>) -> Found {
        lasso.map_or(Ok(None), |lasso| retold(self.view.lift_loop(self.index, lasso)))
    }
}

impl StateSpace for Lifted<'_, '_> {
    fn is_complete(&self) -> bool {
        self.coverage == Coverage::Whole
    }

    fn fires(&self, rule: RuleId) -> Option<bool> {
        let possible = || self.view.possible(self.space.observations.fired_rules());
        let has_fired = self.view.board.has_fired(rule);
        (has_fired || (self.is_complete() && !self.possible.get_or_init(possible)[rule])).then_some(has_fired)
    }

    fn run_to(&self, query: &Query) -> Found<Path> {
        let is_own = self.view.board.claim(self.index).bad_state().as_ref() == Some(query);
        let bad_state = self.claim.bad_state().filter(|_| is_own).ok_or(Inconclusive::Unsupported)?;
        self.space.run_to(&bad_state)?.map_or(Ok(None), |path| retold(self.view.lift_run(self.index, &path)))
    }

    fn cut_off_from(&self, target: Target) -> Found {
        let space = self.whole()?;
        match (target, self.claim) {
            // A bad ending would have refuted the claim already, so every ending is a target.
            (Target::Ending(_), Claim::AlwaysEnding(_)) if space.prefers_closures() => {
                let Some(spot) = space.first_cut_off_from(space.matching_endings(&Query::Ending)?)? else {
                    return Ok(None);
                };
                retold(self.view.lift_path(&space.path_to_spot(&spot)?).map(Finding::Doomed))
            }
            (Target::Ending(_), Claim::AlwaysEnding(_)) => {
                let lasso = space.final_loops()?.first().map(|found| space.lasso_through(found.entry)).transpose()?;
                if lasso.is_none() && self.view.net().valued().is_some() {
                    // Symbolic values are never reduced away, so this is a path of the original.
                    let spot = space.first_cut_off_from(space.matching_endings(&Query::Ending)?)?;
                    return Ok(spot.map(|spot| space.path_to_spot(&spot)).transpose()?.map(Finding::Doomed));
                }
                self.retell_loop(lasso.as_ref())
            }
            (Target::Start, Claim::Reversible) => {
                // Stubborn sets may leave out the way back, so only a success counts.
                let (graph, components) = space.graph()?;
                let is_one_component = (0..graph.len()).all(|node| components.are_joined(0, node));
                if is_one_component { Ok(None) } else { Err(Inconclusive::Incomplete) }
            }
            _ => Err(Inconclusive::Unsupported),
        }
    }

    fn lost_transitions(&self) -> Found {
        let (view, space) = (self.view, self.whole()?);
        let all_rules = view.net().rules.indices();
        if space.prefers_closures() && view.covers_all(all_rules) && space.find_lost_transitions()?.is_none() {
            return Ok(None);
        }
        // Stubborn sets make sure that no state ignores a rule, but some of its symbolic values still may.
        let mut result = if view.net().valued().is_some() { Err(Inconclusive::Incomplete) } else { Ok(None) };
        for found in space.final_loops()?.iter().filter(|found| !view.covers_all(found.rules.iter().copied())) {
            let lost = view.lost(found.rules.iter().copied());
            if !lost.is_empty() {
                let path = view.lift_path(&space.path_to_spot(&found.entry.into())?);
                return retold(path.map(|path| Finding::Lost(path, lost)));
            }
            result = Err(Inconclusive::Incomplete);
        }
        result
    }

    fn pump(&self) -> Found {
        self.retell_loop(self.space.pump.as_ref())
    }

    fn cycle(&self) -> Found {
        self.retell_loop(self.whole()?.first_cycle()?.as_ref())
    }
}
