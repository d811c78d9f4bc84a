//! Rules compiled for one layout: tests on packed states, and words to add to them.

use hashbrown::HashMap;

use super::field::Storage;
use super::gauges::{Gauge, Gauges};
use super::layout::Layout;
use super::linear::{Sum, Test};
use super::readiness::Readiness;
use super::sleep::Sleep;
use crate::budget::checkpoint;
use crate::net::cache::Key;
use crate::net::{ByRule, Counter, CounterId, Guard, Net, Rule};
use crate::simd::Interval;

pub struct Program<'n> {
    pub net: &'n Net<'n>,
    pub layout: &'n Layout,
    pub(super) is_backward: bool,
    pub(super) gauges: Gauges,
    /// The tokens in a state, and their gauge if they are few.
    pub(super) total: (Sum, Option<Gauge>),
    pub(super) readiness: Readiness,
    pub(super) rules: Vec<PackedRule>,
    pub(super) sleep: Sleep,
}

pub(super) struct PackedRule {
    /// Tests that each counter it raises stays within its field.
    pub fits: Vec<(u32, CounterId)>,
    /// The words that change, with what is added to them, wrapping.
    pub delta: Vec<(usize, u64)>,
    /// The bits that the computed part depends on.
    pub key: Option<Key>,
    pub sleeps: bool,
    pub twins: Option<u32>,
    /// For each heap that it needs: its bit, and the test that it had enough even before a step added to it.
    pub surpluses: Vec<(usize, u32)>,
}

impl<'n> Program<'n> {
    pub fn forward(net: &'n Net<'n>, layout: &'n Layout) -> Self {
        Self::new(net, layout, &net.rules, sleep(net, layout, &net.rules))
    }

    /// For a search that is not breadth first, and so can skip nothing.
    pub fn sleepless(net: &'n Net<'n>, layout: &'n Layout) -> Self {
        Self::new(net, layout, &net.rules, Sleep::default())
    }

    /// Gives the predecessors of a state, reachable or not. The net must be plain.
    pub fn backward(net: &'n Net<'n>, layout: &'n Layout) -> Self {
        let rules: ByRule<Rule> = net.rules.iter().map(reversed).collect();
        let mut program = Self { is_backward: true, ..Self::new(net, layout, &rules, sleep(net, layout, &rules)) };
        program.require_empty_groups(&rules);
        program
    }

    fn new(net: &'n Net<'n>, layout: &'n Layout, rules: &ByRule<Rule>, sleep: Sleep) -> Self {
        let (mut gauges, mut readiness, mut packed) = (Gauges::new(layout), Readiness::default(), Vec::new());
        let total = total(net, layout, &mut gauges);
        let mut known = HashMap::new();
        let mut test = |readiness: &mut Readiness, counter: CounterId, least: u64, most: i128| {
            let largest = i128::from(layout.largest[counter]);
            // Every stored state has its counters between zero and their largest values.
            let range =
                (if least == 0 { i128::MIN } else { least.into() }, if most >= largest { i128::MAX } else { most });
            *known.entry((counter, range)).or_insert_with(|| {
                let test = layout.test(counter, range.0, range.1);
                let on_bytes = gauges.of_counter[counter].and_then(|gauge| gauge.within(range.0, range.1));
                (test != Test::Constant(true)).then(|| readiness.add_test(test, on_bytes))
            })
        };
        for (id, rule) in rules.iter().enumerate() {
            checkpoint();
            let guards = rule.guards.iter().filter_map(|it| test(&mut readiness, it.counter, it.least, it.most.into()));
            let guards = guards.collect();
            readiness.add_rule(guards);
            let limited = rule.guards.iter().filter(|guard| guard.has_limit());
            let limits: HashMap<CounterId, u64> = limited.map(|guard| (guard.counter, guard.most)).collect();
            let mut fits = Vec::new();
            let mut delta = Vec::<(usize, u64)>::new();
            for &(counter, change) in &rule.changes {
                checkpoint();
                let most = i128::from(layout.largest[counter]) - i128::from(change);
                let is_guarded = limits.get(&counter).is_some_and(|&limit| i128::from(limit) <= most);
                if change > 0 && !layout.is_safe[counter] && !is_guarded {
                    fits.extend(test(&mut readiness, counter, 0, most).map(|test| (test, counter)));
                }
                let (word, unit) = layout.unit(counter);
                match delta.iter_mut().find(|entry| entry.0 == word) {
                    Some(entry) => entry.1 = entry.1.wrapping_add(unit.wrapping_mul(change as u64)),
                    None => delta.push((word, unit.wrapping_mul(change as u64))),
                }
            }
            let key = rule.computed.is_some().then(|| {
                let mut mask = vec![0; layout.width.words()];
                rule.inputs().for_each(|counter| layout.cover(counter, &mut mask));
                Key::new(mask)
            });
            let mut surpluses = Vec::new();
            for guard in rule.guards.iter().filter(|guard| guard.least > 0) {
                if let Some(heap) = sleep.heaps.get(guard.counter).copied().flatten() {
                    let least = guard.least.saturating_add(heap.greatest_gain);
                    surpluses
                        .extend(test(&mut readiness, guard.counter, least, i128::MAX).map(|test| (heap.bit, test)));
                }
            }
            packed.push(PackedRule {
                fits,
                delta,
                key,
                surpluses,
                sleeps: sleep.ever_skips(id),
                twins: sleep.twins.get(id).copied().flatten(),
            });
        }
        Self { net, layout, is_backward: false, gauges, total, readiness, rules: packed, sleep }
    }

    /// A group may lose its token, so a step back could bring a second one into it.
    fn require_empty_groups(&mut self, rules: &ByRule<Rule>) {
        let group = |counter: CounterId| {
            if let Storage::Coded(field, _) = self.layout.storage[counter] { Some(field) } else { None }
        };
        for (rule, packed) in rules.iter().zip(&mut self.rules) {
            for counter in rule.raised() {
                let Some(field) = group(counter) else { continue };
                let changes =
                    || rule.changes.iter().filter(|change| group(change.0) == Some(field)).map(|change| change.1);
                let test = match changes().filter(|&change| change > 0).fold(0, i64::saturating_add) {
                    2.. => Test::Constant(false),
                    _ if changes().any(|change| change < 0) => continue,
                    _ => Test::Word(field.word, Interval { mask: field.mask(), low: 0, span: 0 }),
                };
                packed.fits.push((self.readiness.add_test(test, None), counter));
            }
        }
    }
}

fn sleep(net: &Net, layout: &Layout, rules: &ByRule<Rule>) -> Sleep {
    // With events or time, each rule depends on every other. With symbolic values, many do.
    if net.is_timed() || net.valued().is_some() { Sleep::default() } else { Sleep::new(rules, layout) }
}

fn total(net: &Net, layout: &Layout, gauges: &mut Gauges) -> (Sum, Option<Gauge>) {
    let places = net.counters.indices().filter(|&id| matches!(net.counters[id], Counter::Tokens(_)));
    let places = Vec::from_iter(places.map(|place| (place, 1)));
    let (sum, most) =
        (Sum::new(layout, &places), places.iter().map(|&(place, _)| i128::from(layout.largest[place])).sum());
    let gauge = if sum.highest().min(most) <= u8::MAX.into() { gauges.add(&sum) } else { None };
    (sum, gauge)
}

fn reversed(rule: &Rule) -> Rule {
    checkpoint();
    let mut guards = rule.guards.clone();
    for &(counter, change) in &rule.changes {
        if guards.iter().all(|guard| guard.counter != counter) {
            guards.push(Guard { counter, least: 0, most: Guard::NO_LIMIT });
        }
        for guard in guards.iter_mut().filter(|guard| guard.counter == counter && guard.least <= guard.most) {
            guard.least = guard.least.saturating_add_signed(change);
            guard.most = if guard.has_limit() { guard.most.saturating_add_signed(change) } else { guard.most };
        }
    }
    guards.retain(|guard| guard.least > 0 || guard.has_limit());
    Rule { guards, changes: rule.changes.iter().map(|&(counter, change)| (counter, -change)).collect(), ..rule.clone() }
}
