//! Breadth-first search on all processes, one level at a time.

use std::sync::{LazyLock, PoisonError, RwLock};

use serde::{Deserialize, Serialize};

use super::Stop;
use super::batch::Batch;
use super::expanders::Expanders;
use super::link::{Link, Topic};
use super::names::Names;
use super::part::Part;
use super::reach::Reach;
use super::router::Router;
use super::space::SharedSpace;
use crate::budget::{Budget, Limit};
use crate::engines::explored::Census;
use crate::engines::state_space::StateSpace;
use crate::explain::{Inconclusive, Subject, undecided};
use crate::net::CounterId;
use crate::net::packed::{Observations, Predicate, Program, Sightings, Witness};
use crate::report::Evidence;
use crate::source::digest;
use crate::space::{Encoding, FURTHER_STATES, FURTHER_STEPS, Glance, Lasso, Plan, Purpose};

/// Past this, a search that only counts keeps no levels, and any looks for a pump only when it ends.
const STATES_WITH_PUMP_SEARCH: u64 = 1 << 18;
/// Counter values to hold while looking for a pump.
const PUMP_SEARCH_SIZE: usize = 1 << 19;

/// One process's findings, with public names.
#[derive(Clone, Serialize, Deserialize)]
struct Summary {
    edges: u64,
    endings: u64,
    fired: Vec<usize>,
    peaks: Vec<u64>,
    peak_total: u128,
    overflow: Option<(CounterId, u64)>,
    /// By watch, and then the climber.
    witnesses: Vec<Option<(Vec<u64>, usize)>>,
    /// Evidence, as JSON.
    obstacle: Option<String>,
    runaway: Option<String>,
}

pub struct SharedSearch<'a> {
    link: &'a Link,
    subject: Subject<'a>,
    encoding: Encoding<'a>,
}

impl<'a> SharedSearch<'a> {
    /// Works out the layout, which must be done before the processes have named anything in an order of their own.
    pub fn new(link: &'a Link, subject: Subject<'a>) -> Self {
        // Every process must sample as far as the others.
        static UNLIMITED: LazyLock<Budget> = LazyLock::new(Budget::unlimited);
        let mut encoding = Encoding::new(subject.net(), &subject.net().starts, &UNLIMITED);
        encoding.study(&Observations::default());
        Self { link, subject, encoding }
    }

    /// `analyse` sees the states, unless the search breaks down.
    pub fn run(
        self,
        plan: &Plan,
        is_enough: &dyn Fn(&Glance) -> bool,
        analyse: impl FnOnce(&dyn StateSpace),
    ) -> Census {
        let budget = self.subject.budget();
        self.try_run(plan, is_enough, analyse).unwrap_or_else(|stop| Census {
            shortfall: Some(undecided::cause_alone(budget, stop.into(), 0)),
            ..Census::default()
        })
    }

    fn try_run(
        self,
        plan: &Plan,
        is_enough: &dyn Fn(&Glance) -> bool,
        analyse: impl FnOnce(&dyn StateSpace),
    ) -> Result<Census, Stop> {
        let Self { link, subject, mut encoding } = self;
        let (explorer, names, mut pump) = (subject.explorer, RwLock::new(Names::new(subject.explorer.net)), None);
        loop {
            let layout = encoding.layout();
            super::agree(
                link,
                "packs states in another way, so it is another build",
                digest([format!("{:?}", layout.storage).as_str()]),
            );
            let program = Program::forward(explorer.net, &layout);
            let watches: Vec<_> =
                plan.watches.0.iter().map(|watch| (Predicate::new(&watch.query, explorer.net, &layout), 1)).collect();
            let expanders = Expanders::new(&program, explorer, |firing| {
                firing.skipping().observing(&watches).tracking_total(plan.purpose == Purpose::Count)
            });
            let part = link
                .together(Topic::Allocated, Part::new(Router { link, explorer, program: &program, names: &names }))?;
            let mut run = Pass {
                subject,
                plan,
                part,
                expanders,
                census: Census { state_bits: layout.width.bits, ..Census::default() },
                pump,
            };
            let limit = match run.until_end(is_enough) {
                Err(Stop::Limit(limit)) => Some(limit),
                ended => ended.map(|()| None)?,
            };
            run.review(limit.is_some_and(|limit| limit != Limit::Time))?;
            let Pass { part, mut census, pump: found, .. } = run;
            census.observations.overflow =
                census.observations.overflow.or(names.read().unwrap_or_else(PoisonError::into_inner).overflow(&layout));
            pump = found;
            if limit == Some(Limit::Width) && encoding.widen(&layout, &census.observations) {
                continue;
            }
            census.pump = pump.map(|(pump, _)| pump);
            let limit = limit.map(|limit| undecided::limit(explorer.budget, limit, census.states));
            census.shortfall = census.shortfall.or(census.pump.as_ref().map(|_| undecided::endless())).or(limit);
            analyse(&SharedSpace { reach: Reach::new(&part), census: &census, watches: &plan.watches });
            return Ok(census);
        }
    }
}

/// A search with one layout.
struct Pass<'r, 'p> {
    subject: Subject<'r>,
    plan: &'r Plan,
    part: Part<'p>,
    expanders: Expanders<'p>,
    census: Census,
    /// With the number of states that it took to find.
    pump: Option<(Lasso, u64)>,
}

impl Pass<'_, '_> {
    fn until_end(&mut self, is_enough: &dyn Fn(&Glance) -> bool) -> Result<(), Stop> {
        let (router, explorer) = (self.part.router, self.subject.explorer);
        let starts = explorer
            .net
            .starts
            .iter()
            .filter(|_| router.link.rank == 0)
            .flat_map(|start| router.program.layout.pack(start));
        let (mut level, mut next_review, mut next_pump_search) = (Vec::new(), 0, 64);
        router.spread(
            &[Batch::of(starts.collect(), router.program.layout.width)],
            |starts| Ok(starts.clone()),
            |arrived| self.part.admit(arrived, &mut level),
        )?;
        let mut expanded = 0;
        while self.count_states()? {
            let states = self.census.states;
            if states >= next_review || self.census.depth.is_multiple_of(256) {
                let seeks_pump = (next_pump_search..STATES_WITH_PUMP_SEARCH).contains(&states);
                (next_review, next_pump_search) =
                    (states + states / 4, if seeks_pump { 4 * states } else { next_pump_search });
                if self.review(seeks_pump)? || (states > explorer.tuning.small && is_enough(&self.glance(expanded))) {
                    self.census.shortfall.get_or_insert(undecided::cause_alone(
                        explorer.budget,
                        Inconclusive::Incomplete,
                        states,
                    ));
                    return Ok(());
                }
            }
            if self.has_looked_far_enough() {
                return Ok(());
            }
            let (depth, mut next) = (self.census.depth, Vec::new());
            let spread = router.spread(
                &level,
                |batch| self.expanders.successors(batch, depth),
                |arrived| self.part.admit(arrived, &mut next),
            );
            self.part.store(if self.keeps_levels() { level } else { Vec::new() }, &next);
            (level, self.census.depth, expanded) = (next, depth + 1, states);
            if let Err(stop) = spread {
                return self.count_states().and(Err(stop));
            }
        }
        Ok(())
    }

    fn glance(&self, expanded: u64) -> Glance {
        let (watches, observations) = (self.plan.watches.clone(), self.census.observations.clone());
        let states = self.census.states;
        Glance { watches, observations, states, unexpanded: states - expanded, is_unbounded: self.pump.is_some() }
    }

    /// Returns whether there are new ones.
    fn count_states(&mut self) -> Result<bool, Stop> {
        let (states, budget) = (
            self.part.router.link.gather(Topic::StateCount, self.part.states)?.into_iter().sum(),
            self.subject.explorer.budget,
        );
        let has_grown = std::mem::replace(&mut self.census.states, states) < states;
        budget.report(states);
        if budget.max_states.is_some_and(|most| states > most) {
            Err(Stop::Limit(Limit::States))
        } else {
            Ok(has_grown)
        }
    }

    fn keeps_levels(&self) -> bool {
        self.plan.purpose != Purpose::Count || self.census.states < STATES_WITH_PUMP_SEARCH
    }

    fn has_looked_far_enough(&self) -> bool {
        self.pump.as_ref().is_some_and(|(pump, states)| {
            self.plan.purpose == Purpose::Count
                || self.census.states > states + FURTHER_STATES
                || self.census.depth > pump.path.hops.len() + FURTHER_STEPS
        })
    }

    fn summary(&self) -> Summary {
        let (Subject { model, interpreter, explorer, .. }, observations) =
            (self.subject, self.expanders.observations());
        let witnesses = observations
            .sightings
            .iter()
            .map(|sightings| sightings.witnesses.first())
            .chain([observations.climber.as_ref()]);
        let json = |evidence: Evidence| serde_json::to_string(&evidence).unwrap_or_default();
        let runaway = explorer.net.runaway(self.census.states).filter(|_| explorer.budget.max_states.is_none());
        Summary {
            edges: observations.edges,
            endings: observations.endings,
            fired: observations.fired.iter_ones().collect(),
            peaks: observations.peaks.clone(),
            peak_total: observations.peak_total,
            overflow: observations.overflow,
            witnesses: witnesses
                .map(|witness| witness.map(|witness| (self.part.router.public(&witness.state), witness.depth)))
                .collect(),
            obstacle: observations.obstacle.as_ref().map(|obstacle| json(undecided::obstacle(interpreter, obstacle))),
            runaway: runaway.map(|runaway| json(undecided::runaway(model, &runaway))),
        }
    }

    /// Shares the findings, and returns whether a value runs away.
    fn review(&mut self, seeks_pump: bool) -> Result<bool, Stop> {
        let (router, net) = (self.part.router, self.subject.explorer.net);
        let summaries = router.link.gather(Topic::Summary, self.summary())?;
        let observations = |summary: &Summary| {
            let witness =
                |(state, depth): &(Vec<u64>, usize)| Witness { state: router.local(state.clone()), depth: *depth };
            let mut witnesses: Vec<_> = summary.witnesses.iter().map(|found| found.as_ref().map(witness)).collect();
            let Summary { edges, endings, peak_total, overflow, .. } = *summary;
            let mut observations = Observations {
                edges,
                endings,
                peak_total,
                overflow,
                climber: witnesses.pop().flatten(),
                peaks: summary.peaks.clone(),
                ..Observations::new(net.rules.len())
            };
            observations.sightings.extend(
                witnesses
                    .into_iter()
                    .map(|found| Sightings { count: found.is_some().into(), witnesses: Vec::from_iter(found) }),
            );
            summary.fired.iter().for_each(|&rule| observations.fired.set(rule, true));
            observations
        };
        self.census.observations = Observations::merged(summaries.iter().map(observations).collect::<Vec<_>>().iter());
        let (runaway, obstacle) = (
            summaries.iter().find_map(|summary| summary.runaway.as_ref()),
            summaries.iter().find_map(|summary| summary.obstacle.as_ref()),
        );
        if let Some(json) = runaway.or(obstacle) {
            self.census.shortfall = Some(serde_json::from_str(json).unwrap_or_default());
            self.census.needs_author = true;
        }
        if let Some(climber) = self
            .census
            .observations
            .climber
            .as_ref()
            .filter(|_| seeks_pump && self.pump.is_none() && self.keeps_levels())
        {
            let mut path = self.part.path_to(climber)?;
            path.hops.truncate(PUMP_SEARCH_SIZE / (net.counters.len() + 8));
            self.pump = net.find_pump(&path).map(|steps| {
                path.hops.truncate(steps.end);
                (Lasso { path, loop_from: steps.start }, self.census.states)
            });
        }
        Ok(runaway.is_some())
    }
}
