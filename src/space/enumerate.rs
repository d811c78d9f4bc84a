//! Runs the search to its end, whichever end that is.

use std::sync::OnceLock;

use super::coroutine::{Coroutine, Pause};
use super::encoding::Encoding;
use super::paths::Tracer;
use super::{End, Explorer, Glance, Lasso, Plan, Purpose, Space, Stored};
use crate::budget::Limit;
use crate::net::packed::{Firing, Layout, Observations, Predicate, Program};
use crate::search::{Search, Tuning};

/// How far to look for other violations once a net is known to be unbounded.
pub const FURTHER_STATES: u64 = 50_000;
pub const FURTHER_STEPS: usize = 100;
/// Unless they have zones, so few states take less time than any attempt to do without them.
const FIRST_GLANCE: u64 = 1000;
/// A search that only counts still keeps this much history, to prove unboundedness with.
const HISTORY_WHEN_COUNTING: u64 = 1 << 16;

/// An enumeration that shows a glance now and then, and goes on when it is told to.
pub type PausedSearch<'a> = Coroutine<'a, Glance, Space<'a>>;

/// A pump, and the number of states that it took to find it.
type Proof = Option<(Lasso, u64)>;

struct Attempt<'a> {
    /// `None` if the search is large enough to deserve a better layout.
    end: Option<End>,
    observations: Observations,
    states: u64,
    depth: usize,
    stored: Option<Stored<'a>>,
}

impl<'a> Explorer<'a> {
    /// `is_enough` is asked now and then.
    pub fn enumerate(self, plan: Plan, is_enough: impl Fn(&Glance) -> bool) -> Space<'a> {
        let mut search = self.begin(plan);
        while search.advance().is_some_and(|glance| !is_enough(&glance)) {}
        search.finish()
    }

    pub fn begin(self, plan: Plan) -> PausedSearch<'a> {
        Coroutine::new(|pause| async move { self.search(&plan, &pause).await })
    }

    fn starts<'p>(self, plan: &'p Plan) -> &'p [Vec<u64>]
    where
        'a: 'p,
    {
        if plan.start.is_some() { plan.start.as_slice() } else { &self.net.starts }
    }

    async fn search(self, plan: &Plan, pause: &Pause<Glance>) -> Space<'a> {
        let mut encoding = Encoding::new(self.net, self.starts(plan), self.budget);
        let mut proof = None;
        loop {
            let layout = encoding.layout();
            let Attempt { end, observations, states, depth, stored } =
                self.attempt(plan, pause, &encoding, &layout, &mut proof).await;
            match end {
                None => encoding.study(&observations),
                Some(End::Limit(Limit::Width)) if encoding.widen(&layout, &observations) => {}
                Some(end) => {
                    let pump = proof.map(|(pump, _)| pump);
                    return Space {
                        explorer: self,
                        layout,
                        observations,
                        states,
                        depth,
                        end,
                        pump,
                        watches: plan.watches.clone(),
                        stored,
                        graph: OnceLock::new(),
                        components: OnceLock::new(),
                    };
                }
            }
        }
    }

    async fn attempt(
        self,
        plan: &Plan,
        pause: &Pause<Glance>,
        encoding: &Encoding<'_>,
        layout: &Layout,
        proof: &mut Proof,
    ) -> Attempt<'a> {
        let program = Program::forward(self.net, layout);
        let watches: Vec<_> =
            plan.watches.0.iter().map(|watch| (Predicate::new(&watch.query, self.net, layout), watch.keep)).collect();
        let counts = plan.purpose == Purpose::Count;
        let new_expander =
            || self.firing(&program).skipping().pruned(self.stubborn_sets).observing(&watches).tracking_total(counts);
        // Counting makes no traces, so nothing depends on the order in which states are found.
        let tuning = if counts {
            Tuning { small: self.tuning.small.min(self.tuning.first_look), ..self.tuning }
        } else {
            self.tuning
        };
        let mut search = match Search::new(layout.width, layout.codec.clone(), &new_expander, tuning, self.budget) {
            Ok(search) => search,
            Err(limit) => {
                return Attempt {
                    end: Some(End::Limit(limit)),
                    observations: new_expander().observations.clone(),
                    states: 0,
                    depth: 0,
                    stored: None,
                };
            }
        };
        let starts: Vec<u64> = self.starts(plan).iter().flat_map(|start| layout.pack(start)).collect();
        let mut run = Pass { explorer: self, plan, program: &program, search: &mut search, proof };
        let ended = run.until_end(&starts, encoding, pause).await;
        let mut end = ended.unwrap_or_else(|limit| Some(End::Limit(limit)));
        if matches!(end, Some(End::Limit(Limit::Width | Limit::States | Limit::Memory))) {
            run.look_for_pump();
            end = if counts && run.proof.is_some() { Some(End::Unbounded) } else { end };
        }
        let (observations, states, depth) = (run.observations(), search.states(), search.depth());
        let (visited, history, lease) = search.finish();
        Attempt {
            end,
            observations,
            states,
            depth,
            stored: history.map(|history| Stored { visited, history, _lease: lease }),
        }
    }
}

/// A search with one layout.
struct Pass<'r, 's, 'p, 'a> {
    explorer: Explorer<'a>,
    plan: &'r Plan,
    program: &'p Program<'p>,
    search: &'r mut Search<'s, 'a, Firing<'p>>,
    proof: &'r mut Proof,
}

impl Pass<'_, '_, '_, '_> {
    fn observations(&mut self) -> Observations {
        Observations::merged(self.search.expanders().map(|expander| &expander.observations))
    }

    async fn until_end(
        &mut self,
        starts: &[u64],
        encoding: &Encoding<'_>,
        pause: &Pause<Glance>,
    ) -> Result<Option<End>, Limit> {
        self.search.start_from(starts)?;
        let tuning = self.explorer.tuning;
        let (mut next_review, mut next_pump_search) = (0, 64);
        while !self.search.is_complete() {
            let states = self.search.states();
            if states >= next_pump_search {
                next_pump_search = 4 * states;
                self.look_for_pump();
            }
            if self.has_looked_far_enough() {
                return Ok(Some(End::Unbounded));
            }
            // A chain of one-word states gains nothing from a tighter layout.
            let is_chain = self.program.layout.width.words() == 1 && self.search.depth() as u64 > states / 2;
            if !encoding.is_studied() && states > tuning.first_look && !is_chain {
                return Ok(None);
            }
            if states >= next_review || self.search.depth().is_multiple_of(256) {
                next_review = states + states / 8;
                let runaway = self.explorer.net.runaway(if tuning.is_patient { states } else { u64::MAX });
                if let Some(runaway) = runaway.filter(|_| self.explorer.budget.max_states.is_none()) {
                    return Ok(Some(End::Runaway(runaway)));
                }
                if self.plan.purpose == Purpose::Count && states > HISTORY_WHEN_COUNTING {
                    self.look_for_pump();
                    self.search.forget_history();
                }
                if states > tuning.small.min(FIRST_GLANCE) || self.explorer.net.is_timed() {
                    let (watches, is_unbounded) = (self.plan.watches.clone(), self.proof.is_some());
                    let (observations, unexpanded) = (self.observations(), self.search.unexpanded());
                    let glance = Glance { watches, observations, states, unexpanded, is_unbounded };
                    if pause.with(glance).await.is_break() {
                        return Ok(Some(End::Enough));
                    }
                }
            }
            self.search.advance()?;
        }
        Ok(Some(End::Exhausted))
    }

    fn has_looked_far_enough(&self) -> bool {
        self.proof.as_ref().is_some_and(|(pump, states)| match self.plan.purpose {
            Purpose::Count => true,
            Purpose::Check => {
                self.search.states() > states + FURTHER_STATES
                    || self.search.depth() > pump.path.hops.len() + FURTHER_STEPS
            }
            Purpose::Hunt => false,
        })
    }

    fn look_for_pump(&mut self) {
        let climbers = self.search.expanders().filter_map(|expander| expander.observations.climber.take());
        let climber = climbers.max_by_key(|witness| witness.depth);
        if let (None, Some(climber), Some(history)) = (&self.proof, climber, self.search.history()) {
            let pump = Tracer::new(self.explorer, self.program, history).pump_before(&climber);
            *self.proof = pump.map(|pump| (pump, self.search.states()));
        }
    }
}
