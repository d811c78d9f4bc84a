//! Guided random simulation: ways to choose a run's next step. Each finds what the others are unlikely to.
//! They apply to any net, and every run that they make is a real one.

use crate::model::Query;
use crate::net::runs::Walker;
use crate::net::{ByCounter, ByRule, CounterId, Net, RuleId, sum};

/// Steps to compare before taking one.
const SAMPLE: usize = 6;
/// How far back to follow what a goal waits for.
const LONGEST_CHAIN: usize = 200;

pub enum Guide<'g> {
    Uniform,
    /// Some rules are always preferred to others, as this seed has it. That piles tokens up.
    Biased(u64),
    /// Follows one token for as long as it can.
    Newest,
    /// Repeats a rule for as long as it can.
    Repeating,
    /// Leaves as few rules enabled as it can.
    Narrowing,
    /// Fires each rule as often as the state equation suggests.
    Counted(ByRule<u64>),
    /// Reduces the distance to a [relaxed](Net::relaxed) query.
    Closer(&'g Query),
    /// Works back from such a query to a rule that it waits for. By counter, the rules that lower and raise it.
    Backwards(&'g Query, &'g ByCounter<[Vec<RuleId>; 2]>),
}

impl Guide<'_> {
    pub fn changers(net: &Net) -> ByCounter<[Vec<RuleId>; 2]> {
        let mut changers = net.by_counter([Vec::new(), Vec::new()]);
        for (id, rule) in net.rules.iter_enumerated() {
            rule.changes.iter().for_each(|&(counter, change)| changers[counter][usize::from(change > 0)].push(id));
        }
        changers
    }

    pub fn is_random(&self) -> bool {
        matches!(self, Self::Uniform | Self::Biased(_) | Self::Newest | Self::Repeating)
    }

    /// `None` leaves it to chance.
    pub fn wish(&mut self, walker: &mut Walker) -> Option<RuleId> {
        match self {
            Self::Uniform => None,
            Self::Biased(seed) => {
                best(walker, 2 * SAMPLE, |_, rule| fastrand::Rng::with_seed(*seed ^ rule.index() as u64).i128(..))
            }
            Self::Newest => walker.ready.last().copied().filter(|_| walker.random.u8(..8) > 0),
            Self::Repeating => walker.path.hops.last().map(|hop| hop.rule).filter(|_| walker.random.u16(..4096) > 0),
            Self::Narrowing => {
                best(walker, SAMPLE, |walker, rule| walker.preview(rule, |after| after.ready.len() as i128))
            }
            Self::Counted(left) => {
                let first = walker.random.usize(..walker.ready.len().max(1));
                let rule = *walker.ready[first..].iter().chain(&walker.ready[..first]).find(|&&rule| left[rule] > 0)?;
                left[rule] -= 1;
                Some(rule)
            }
            Self::Closer(goal) => {
                best(walker, SAMPLE, |walker, rule| walker.preview(rule, |after| distance(goal, &after.counters)))
            }
            Self::Backwards(goal, changers) => (0..SAMPLE).find_map(|_| work_back(walker, goal, changers)),
        }
    }
}

fn best(walker: &mut Walker, sample: usize, mut cost: impl FnMut(&mut Walker, RuleId) -> i128) -> Option<RuleId> {
    let sample = walker.random.usize(1..=sample).max(walker.random.usize(1..=sample));
    let costs = (0..sample).filter_map(|_| {
        let rule = *walker.random.choice(&walker.ready)?;
        Some((cost(walker, rule), rule))
    });
    costs.min_by_key(|&(cost, _)| cost).map(|(_, rule)| rule)
}

fn distance(goal: &Query, counters: &[u64]) -> i128 {
    match goal {
        Query::AtLeast(terms, least) => least.saturating_sub(sum(terms, counters)).max(0),
        Query::All(parts) => parts.iter().map(|part| distance(part, counters)).fold(0, i128::saturating_add),
        Query::Any(parts) => parts.iter().map(|part| distance(part, counters)).min().unwrap_or(i128::MAX),
        _ => 0,
    }
}

fn work_back(walker: &mut Walker, goal: &Query, changers: &ByCounter<[Vec<RuleId>; 2]>) -> Option<RuleId> {
    let (mut counter, mut is_raise) = wanted_change(walker, goal)?;
    for _ in 0..LONGEST_CHAIN {
        let helpers = &changers[counter][usize::from(is_raise)];
        let first = walker.random.usize(..helpers.len().max(1));
        let mut in_turn = helpers[first..].iter().chain(&helpers[..first]).take(4 * SAMPLE);
        if let Some(&rule) = in_turn.find(|&&rule| walker.is_ready(rule)) {
            return Some(rule);
        }
        let guards = &walker.net.rules[*helpers.get(first)?].guards;
        let first = walker.random.usize(..guards.len());
        let mut in_turn = guards[first..].iter().chain(&guards[..first]);
        let guard = in_turn.find(|guard| !guard.admits(walker.counters[guard.counter]))?;
        (counter, is_raise) = (guard.counter, walker.counters[guard.counter] < guard.least);
    }
    None
}

/// A counter that brings the goal nearer, and whether by rising.
fn wanted_change(walker: &mut Walker, goal: &Query) -> Option<(CounterId, bool)> {
    match goal {
        Query::AtLeast(terms, _) => {
            let can_help = terms.iter().filter(|&&(counter, factor)| factor > 0 || walker.counters[counter] > 0);
            walker.random.choice(can_help.collect::<Vec<_>>()).map(|&(counter, factor)| (counter, factor > 0))
        }
        Query::All(parts) | Query::Any(parts) => {
            let first = walker.random.usize(..parts.len().max(1));
            let mut in_turn = parts[first..].iter().chain(&parts[..first]);
            let part = in_turn.find(|part| distance(part, &walker.counters) > 0)?;
            wanted_change(walker, part)
        }
        _ => None,
    }
}
