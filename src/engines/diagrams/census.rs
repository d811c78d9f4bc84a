//! Counts the states and edges of a net, from the diagram of a smaller one where reductions find that.

use std::time::Duration;

use dashu_int::UBig;
use hashbrown::HashMap;
use rayon::prelude::*;

use super::race::Race;
use super::system::System;
use crate::budget::{Budget, Limit};
use crate::diagram::{Change, Event, Forest, Merged, Set, Solutions};
use crate::engines::method::Technique;
use crate::model::ByPlace;
use crate::space::Explorer;

const FIRST_TIME_TO_COUNT: Duration = Duration::from_millis(500);

/// Exact figures about all reachable states.
#[derive(Debug, PartialEq, Eq)]
pub struct Counts {
    pub states: UBig,
    pub edges: UBig,
    /// The most tokens on each place.
    pub bounds: ByPlace<u64>,
    pub peak_total: u128,
    pub technique: Technique,
}

pub struct Tally<'a> {
    explorer: Explorer<'a>,
    system: System<'a>,
    merged: Merged,
    pub race: Race<'a>,
    won: Option<(Forest<'a>, Set)>,
    /// It may outlast the turn, since a count that is stopped begins again.
    time_to_count: Duration,
}

impl<'a> Tally<'a> {
    pub fn new(explorer: Explorer<'a>, system: System<'a>) -> Self {
        // With data, the edges are counted on sets of the unfolding's own states.
        let merged = if system.is_unfolded() { None } else { Merged::of(&system.events, &system.starts) };
        let starts = merged.as_ref().map_or(&system.starts[..], |merged| std::slice::from_ref(&merged.start)).to_vec();
        let merged = merged.unwrap_or_else(|| Merged::unreduced(&system.events, &starts[0]));
        let race = Race::new(&merged.events, &starts, explorer, explorer.budget.max_bytes);
        Self { explorer, system, merged, race, won: None, time_to_count: FIRST_TIME_TO_COUNT }
    }

    /// After [`Limit::Time`] it can go on.
    pub fn run(&mut self, turn: &Budget) -> Result<Counts, Limit> {
        let (mut forest, states) = self.won.take().map_or_else(|| self.race.run(turn), Ok)?;
        let budget = self.explorer.budget.part(self.time_to_count.max(turn.time_left()));
        forest.allow(budget.clone(), turn.max_bytes);
        let counts = budget.optional(|| self.count(&mut forest, &states, &budget)).flatten();
        (self.won, self.time_to_count) = (Some((forest, states)), self.time_to_count.saturating_mul(2));
        counts
    }

    fn count(&self, forest: &mut Forest, states: &Set, budget: &Budget) -> Result<Counts, Limit> {
        let Self { system, merged, .. } = self;
        let (solutions, places) = (Solutions::new(merged, forest, states), system.net.model().places.indices());
        let mut maximum = |terms: &[(usize, i128)]| solutions.maximum(forest, terms);
        let tokens = Vec::from_iter(places.map(|place| system.terms(&[(place.into(), 1)])));
        let bounds = tokens.iter().map(|terms| Ok(maximum(terms)? as u64)).collect::<Result<_, Limit>>()?;
        let peak_total = maximum(&tokens.concat())? as u128;

        let (mut edges, mut alone) = (UBig::ZERO, Vec::new());
        for alike in self.events_by_edge() {
            if let [event] = alike[..] {
                alone.push(event);
            } else {
                let enabling = enabling_any(forest, states, &alike)?;
                edges += solutions.counter(forest, &enabling, budget)?.count_with(&[])?;
            }
        }
        let counter = solutions.counter(forest, states, budget)?;
        let enabling = |event: &&Event| budget.optional(|| solutions.count_enabling(&counter, event))?;
        edges += if self.explorer.tuning.parallel {
            alone.par_iter().map(enabling).sum::<Result<UBig, Limit>>()?
        } else {
            alone.iter().map(enabling).sum::<Result<UBig, Limit>>()?
        };
        Ok(Counts { states: counter.count_with(&[])?, edges, bounds, peak_total, technique: Technique::Diagrams })
    }

    /// Bindings of one rule that lead to the same state are one edge.
    fn events_by_edge(&self) -> Vec<Vec<&Event>> {
        let mut groups = HashMap::<_, Vec<_>>::new();
        for (index, event) in self.system.events.iter().enumerate() {
            let changes = event.0.iter().filter(|(_, effect)| effect.is_change());
            let changes: Vec<(usize, Change)> = changes.map(|&(variable, effect)| (variable, effect.change)).collect();
            groups.entry((self.system.original_rule(index), changes)).or_default().push(event);
        }
        groups.into_values().collect()
    }
}

fn enabling_any(forest: &mut Forest, states: &Set, events: &[&Event]) -> Result<Set, Limit> {
    let mut any = forest.empty();
    for event in events {
        let limits = Vec::from_iter(event.0.iter().map(|&(variable, effect)| (variable, effect.least, effect.most)));
        let enabling = forest.with_values(states, &limits)?;
        any = forest.union(&any, &enabling)?;
    }
    Ok(any)
}
