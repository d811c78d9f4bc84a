//! A net as the variables and events of a diagram, and the way back to its own steps.

use std::collections::BTreeMap;
use std::sync::Arc;

use dashu_int::UBig;

use crate::budget::Limit;
use crate::diagram::{Change, Effect, Event};
use crate::engines::reduce::Unfolding;
use crate::model::Query;
use crate::net::{ByRule, CounterId, Net, Path, Rule, RuleId, sum};

/// The operations on diagrams recurse once for each.
const MAX_VARIABLES: usize = 50_000;

pub struct System<'a> {
    pub net: &'a Net<'a>,
    /// `None` if the variables are the net's own counters.
    unfolding: Option<Arc<Unfolding>>,
    pub events: Vec<Event>,
    /// By event: its rule in the unfolding, or else in the net.
    rules: Vec<RuleId>,
    /// One for each of the net's.
    pub starts: Vec<Vec<u64>>,
}

impl<'a> System<'a> {
    /// `unfold` is only asked if the net has data.
    pub fn of(net: &'a Net<'a>, unfold: impl FnOnce() -> Option<Arc<Unfolding>>) -> Option<Self> {
        let system = if net.is_plain() || net.computes_only_resets() {
            let events = net.rules.iter_enumerated().map(|(id, rule)| event(rule, net.resets(id))).collect();
            Self { net, unfolding: None, events, rules: net.rules.indices().collect(), starts: net.starts.clone() }
        } else {
            let unfolding = unfold()?;
            let (rules, choices): (Vec<_>, Vec<_>) =
                unfolding.rules.indices().partition(|&rule| unfolding.original_rule(rule).is_some());
            let event = |&rule: &RuleId| event(&unfolding.rules[rule], []);
            let chosen = Vec::from_iter(choices.iter().filter_map(|choice| event(choice).apply(&unfolding.start)));
            let starts = if choices.is_empty() { vec![unfolding.start.clone()] } else { chosen };
            Self { net, events: rules.iter().map(event).collect(), rules, starts, unfolding: Some(unfolding) }
        };
        (1..=MAX_VARIABLES).contains(&system.starts[0].len()).then_some(system)
    }

    pub fn is_unfolded(&self) -> bool {
        self.unfolding.is_some()
    }

    pub fn original_rule(&self, event: usize) -> RuleId {
        let rule = self.rules[event];
        self.unfolding.as_ref().and_then(|unfolding| unfolding.original_rule(rule)).unwrap_or(rule)
    }

    /// In sums of variables and `Ending`, with negations on `Ending` alone.
    pub fn translate(&self, query: &Query) -> Query {
        query.rewritten(true, &|atom, truth| {
            // Without events, to be ready is to be enabled.
            let atom = if let &Query::Ready(id) = atom { Query::Enabled(id) } else { atom.clone() };
            let is_ending = atom == Query::Ending;
            let literal = if truth { atom } else { !atom };
            match &self.unfolding {
                _ if is_ending => literal,
                Some(unfolding) => unfolding.translate(self.net, &literal),
                None => self.net.relaxed(&literal),
            }
        })
    }

    /// For a translated query.
    pub fn satisfies(&self, state: &[u64], query: &Query) -> bool {
        match query {
            Query::AtLeast(terms, least) => sum(terms, state) >= *least,
            Query::Not(inner) => !self.satisfies(state, inner),
            Query::All(parts) => parts.iter().all(|part| self.satisfies(state, part)),
            Query::Any(parts) => parts.iter().any(|part| self.satisfies(state, part)),
            Query::Ending => self.successors(state).next().is_none(),
            _ => unreachable!("a translated query has only sums and endings"),
        }
    }

    /// The same sum in variables.
    pub fn terms(&self, terms: &[(CounterId, i64)]) -> Vec<(usize, i128)> {
        let mut translated = Vec::new();
        for (counter, factor) in terms {
            let parts = self.unfolding.as_ref().map_or(std::slice::from_ref(counter), |it| it.summands(counter));
            translated.extend(parts.iter().map(|part| (part.index(), i128::from(*factor))));
        }
        translated
    }

    /// By rule of the net, given in how many reachable states each event is enabled.
    pub fn fired_rules(&self, enabling: impl Fn(&Event) -> Result<UBig, Limit>) -> Result<ByRule<bool>, Limit> {
        let mut fires = self.net.by_rule(false);
        for (index, event) in self.events.iter().enumerate() {
            let rule = self.original_rule(index);
            fires[rule] = fires[rule] || !enabling(event)?.is_zero();
        }
        Ok(fires)
    }

    /// Each with the event that leads there.
    pub fn successors<'s>(&'s self, state: &'s [u64]) -> impl Iterator<Item = (usize, Vec<u64>)> + 's {
        self.events.iter().enumerate().filter_map(|(index, event)| Some((index, event.apply(state)?)))
    }

    /// The net's path from one of its starts. It has a hop for each event.
    pub fn path(&self, start: usize, events: &[usize]) -> Option<Path> {
        let (mut path, mut counters) = (Path::at(&self.net.starts[start]), self.net.starts[start].clone());
        for &event in events {
            let hop = match &self.unfolding {
                Some(unfolding) => unfolding.hop(self.net, self.rules[event], &counters),
                None => self.net.hops(self.rules[event], &counters).pop(),
            }?;
            self.net.apply(&mut counters, &hop);
            path.hops.push(hop);
        }
        Some(path)
    }
}

/// For the terms of a translated query.
pub fn as_variables(terms: &[(CounterId, i64)]) -> Vec<(usize, i128)> {
    terms.iter().map(|&(counter, factor)| (counter.index(), factor.into())).collect()
}

fn event(rule: &Rule, resets: impl IntoIterator<Item = (CounterId, u64)>) -> Event {
    let mut effects = BTreeMap::new();
    for guard in &rule.guards {
        effects.insert(guard.counter.index(), Effect { least: guard.least, most: guard.most, ..Effect::NONE });
    }
    let additions = rule.changes.iter().map(|&(counter, amount)| (counter, Change::Add(amount)));
    for (counter, change) in additions.chain(resets.into_iter().map(|(counter, value)| (counter, Change::Set(value)))) {
        effects.entry(counter.index()).or_insert(Effect::NONE).change = change;
    }
    Event(effects.into_iter().collect())
}
