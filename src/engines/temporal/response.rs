//! Bounded response, `A leads to B within D`, on the zone graph: one more clock measures each wait.

use crate::budget::Limit;
use crate::engines::problem::Problem;
use crate::model::{Happening, Property, Query, Time};
use crate::net::timed::Timed;
use crate::net::{Path, Rule, RuleId};
use crate::options::Fairness;
use crate::search::Edge;
use crate::space::{Ending, Space};

/// A longer trace is of no use to anyone.
const MAX_UNROLLED_HOPS: usize = 200_000;

#[derive(Clone, Copy)]
pub struct Response<'p> {
    pub cause: &'p Happening,
    pub effect: &'p Happening,
    pub limit: Time,
}

/// A run with a wait that passes its limit, or never ends.
pub struct Delay {
    pub path: Path,
    /// The hop with which the wait begins, unless it does at the start.
    pub since: Option<usize>,
    /// The hops from this one on take time, and can repeat.
    pub loop_from: Option<usize>,
}

impl<'p> Response<'p> {
    pub fn of(property: &'p Property) -> Option<Self> {
        let Property::Within { cause, effect, limit } = property else { return None };
        Some(Self { cause, effect, limit: *limit })
    }

    /// `is_effect` is about the state after the step.
    pub fn ends_wait(self, rule: &Rule, is_effect: bool) -> bool {
        is_effect || rule.is_among(&self.effect.steps)
    }

    /// A step that is the effect also answers the cause that it is itself, but not the state after it.
    pub fn begins_wait(self, rule: &Rule, is_cause: bool, is_effect: bool) -> bool {
        !is_effect && (is_cause || (rule.is_among(&self.cause.steps) && !rule.is_among(&self.effect.steps)))
    }

    /// The space must be complete. It finds no loop that stops the clock.
    pub fn find_delay(self, space: &Space, timed: Timed) -> Result<Option<Delay>, Limit> {
        let labels = space.matching(&[self.cause.state.clone(), self.effect.state.clone()])?;
        let (causes, effects, rule) = (&labels[0], &labels[1], |edge: &Edge| &timed.net.rules[RuleId::of(edge)]);
        let starts = (0..space.starts()?).filter(|&node| causes[node] && !effects[node]);
        let begins =
            |edge: &Edge| self.begins_wait(rule(edge), causes[edge.target as usize], effects[edge.target as usize]);
        let ends = |edge: &Edge| self.ends_wait(rule(edge), effects[edge.target as usize]);
        let Some((first, walk)) = space.zone_graph(timed)?.overdue(self.limit, starts, begins, ends)? else {
            return Ok(None);
        };
        let mut path = space.path_to_position(first.map_or(walk.start, |(source, _)| source))?;
        let since = first.map(|_| path.hops.len());
        path.hops.extend(space.hops_along(&Vec::from_iter(first.map(|(_, edge)| edge)))?);
        let loop_from = if let Ending::Loop(offset) = walk.kind { Some(path.hops.len() + offset) } else { None };
        path.hops.extend(space.hops_along(&walk.edges)?);
        Ok(Some(Delay { path, since, loop_from }))
    }

    /// A loop that takes no time misses the limit only if strong fairness does not end it.
    pub fn without_time(self) -> Problem {
        let property = Property::Ltl(self.cause.leads_to(self.effect));
        Problem { property, fairness: Fairness::Strong, wants_trail: true }
    }
}

impl Delay {
    /// The path, with as many rounds of its loop and such times that it passes the limit, unless it ends first.
    pub fn past(self, limit: Time, timed: Timed) -> Option<Path> {
        let Self { mut path, since, loop_from } = self;
        if timed.net.satisfies(&timed.net.end_of(&path), &Query::Ending) {
            return Some(path);
        }
        loop {
            path.schedule = timed.schedule_later_than(&path, since, limit);
            if path.schedule.is_some() {
                return Some(path);
            }
            let loop_from = loop_from.filter(|&from| from < path.hops.len() && path.hops.len() < MAX_UNROLLED_HOPS)?;
            path.hops.extend_from_within(loop_from..);
        }
    }
}
