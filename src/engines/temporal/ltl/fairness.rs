//! Which loops are fair.
//!
//! Weak fairness: a rule that stays possible is taken. Strong fairness: also, a rule that is possible
//! again and again is taken, with each of its results. The loop's [`Pace`] says what is possible.

use hashbrown::HashSet;

use super::pace::{Alternative, Moment, Offer, Outlook, Pace};
use crate::model::Query;
use crate::net::timed::Clock;
use crate::net::{Hop, Net, Path, Results, RuleId};
use crate::options::Fairness;

/// One moment of a loop.
#[derive(Clone, Copy)]
pub struct Choice<'s> {
    pub outlook: &'s Outlook,
    pub taken: Option<&'s Offer>,
}

/// What makes a loop unfair.
#[derive(Clone, Copy)]
pub enum Neglect {
    Rule(RuleId),
    Clock(Clock),
    Time,
    Step(Alternative),
}

impl Choice<'_> {
    /// Whether a loop with this moment in it is free of that neglect.
    pub fn remedies(self, neglect: Neglect) -> bool {
        match neglect {
            Neglect::Rule(rule) => {
                self.taken.is_some_and(|offer| offer.rule == rule)
                    || self.outlook.possible.iter().all(|step| step.rule != rule)
            }
            Neglect::Clock(clock) => {
                self.taken.is_some_and(|offer| offer.due == Some(clock)) || !self.outlook.pressing.contains(&clock)
            }
            Neglect::Time => !self.outlook.lacks_time,
            Neglect::Step(step) => self.taken.is_some_and(|offer| offer.steps().any(|own| own == step)),
        }
    }

    /// A step that strong fairness demands because of this moment, and that is not among `taken`.
    pub fn demand(self, taken: &HashSet<Alternative>) -> Option<Alternative> {
        self.outlook.possible.iter().copied().find(|step| !taken.contains(step))
    }
}

pub fn taken(choices: &[Choice]) -> HashSet<Alternative> {
    choices.iter().filter_map(|choice| choice.taken).flat_map(Offer::steps).collect()
}

/// What is put off in every one of the moments, and so in every loop made of some of them.
pub fn constant_neglect(choices: &[Choice]) -> Option<Neglect> {
    let first = choices.first()?.outlook;
    let mut rules: Vec<RuleId> = first.possible.iter().map(|step| step.rule).collect();
    rules.dedup();
    let clocks = first.pressing.iter().copied().map(Neglect::Clock);
    let mut suspects = rules.into_iter().map(Neglect::Rule).chain(clocks).chain([Neglect::Time]);
    suspects.find(|&neglect| !choices.iter().any(|choice| choice.remedies(neglect)))
}

pub fn neglect(fairness: Fairness, choices: &[Choice]) -> Option<Neglect> {
    let constant = constant_neglect(choices);
    if constant.is_some() || fairness != Fairness::Strong {
        return constant;
    }
    let taken = taken(choices);
    choices.iter().find_map(|choice| choice.demand(&taken)).map(Neglect::Step)
}

/// A pace at which the hops from `loop_from` on are fair, or with none there the rest at the end.
/// It does without the packed engine.
pub fn fair_pace(net: &Net, fairness: Fairness, path: &Path, loop_from: usize) -> Option<Pace> {
    if fairness == Fairness::None {
        return Some(Pace::Untimed);
    }
    let mut counters = path.start.clone();
    for hop in &path.hops[..loop_from] {
        net.apply(&mut counters, hop);
    }
    let mut results = Results::new(net);
    let mut visit = |counters: &[u64], taken: Option<&Hop>| {
        let mut hops = Vec::new();
        if !net.satisfies(counters, &Query::Ending) {
            hops.extend(net.rules.indices().flat_map(|rule| net.hops(rule, counters)));
        }
        let position = hops.iter().position(|hop| Some(hop) == taken);
        (Moment::new(net, &mut results, |counter| counters[counter], &hops), position)
    };
    let mut moments = Vec::new();
    for hop in &path.hops[loop_from..] {
        moments.push(visit(&counters, Some(hop)));
        net.apply(&mut counters, hop);
    }
    if moments.is_empty() {
        moments.push(visit(&counters, None));
    }
    let offers: Vec<_> = moments.iter().map(|(moment, taken)| taken.map(|index| &moment.offers[index])).collect();
    let is_fair = |pace: &Pace| {
        let outlooks: Option<Vec<_>> = moments.iter().map(|(moment, _)| pace.outlook(net, moment)).collect();
        let Some(outlooks) = outlooks else { return false };
        let choices: Vec<_> = outlooks.iter().zip(&offers).map(|(outlook, &taken)| Choice { outlook, taken }).collect();
        offers.iter().flatten().all(|offer| pace.admits(net.model(), offer)) && neglect(fairness, &choices).is_none()
    };
    Pace::candidates(net.model(), fairness, moments.iter().map(|(moment, _)| moment)).into_iter().find(is_fair)
}
