//! Rules compiled for one layout: tests on packed states, and words to add to them.

use std::ops::Range;

use hashbrown::HashMap;

use super::field::Storage;
use super::layout::Layout;
use super::linear::Test;
use super::sleep::Sleep;
use crate::budget::checkpoint;
use crate::net::{ByRule, CounterId, Guard, Net, Rule};
use crate::simd::Interval;

pub struct Program<'n> {
    pub net: &'n Net<'n>,
    pub layout: &'n Layout,
    pub(super) is_backward: bool,
    /// Shared between rules, so that each is evaluated once a block.
    pub(super) tests: Vec<Test>,
    pub(super) rules: Vec<PackedRule>,
    pub(super) guards: Vec<u32>,
    pub(super) sleep: Sleep,
}

pub(super) struct PackedRule {
    /// Into [`Program::guards`].
    pub guards: Range<usize>,
    /// Tests that each counter it raises stays within its field.
    pub fits: Vec<(u32, CounterId)>,
    /// The words that change, with what is added to them, wrapping.
    pub delta: Vec<(usize, u64)>,
    /// The bits that the computed part depends on.
    pub key: Option<Vec<u64>>,
    pub sleeps: bool,
}

impl<'n> Program<'n> {
    pub fn forward(net: &'n Net<'n>, layout: &'n Layout) -> Self {
        Self::new(net, layout, &net.rules)
    }

    /// Gives the predecessors of a state, reachable or not. The net must be plain.
    pub fn backward(net: &'n Net<'n>, layout: &'n Layout) -> Self {
        let rules: ByRule<Rule> = net.rules.iter().map(reversed).collect();
        let mut program = Self { is_backward: true, ..Self::new(net, layout, &rules) };
        program.require_empty_groups(&rules);
        program
    }

    fn new(net: &'n Net<'n>, layout: &'n Layout, rules: &ByRule<Rule>) -> Self {
        // With events or time, each rule depends on every other. With symbolic values, many do.
        let sleep = if net.is_timed() || net.valued().is_some() {
            Sleep::none()
        } else {
            Sleep::new(rules, net.counters.len())
        };
        let mut program =
            Self { net, layout, is_backward: false, tests: Vec::new(), rules: Vec::new(), guards: Vec::new(), sleep };
        let mut known = HashMap::new();
        let mut test = |counter: CounterId, least: u64, most: i128| {
            let largest = i128::from(layout.largest[counter]);
            // Every stored state has its counters between zero and their largest values.
            let range =
                (if least == 0 { i128::MIN } else { least.into() }, if most >= largest { i128::MAX } else { most });
            *known.entry((counter, range)).or_insert_with(|| {
                let test = layout.test(counter, range.0, range.1);
                (test != Test::Constant(true)).then(|| {
                    program.tests.push(test);
                    program.tests.len() as u32 - 1
                })
            })
        };
        for (id, rule) in rules.iter().enumerate() {
            checkpoint();
            let start = program.guards.len();
            for guard in &rule.guards {
                program.guards.extend(test(guard.counter, guard.least, guard.most.into()));
            }
            let limited = rule.guards.iter().filter(|guard| guard.has_limit());
            let limits: HashMap<CounterId, u64> = limited.map(|guard| (guard.counter, guard.most)).collect();
            let mut fits = Vec::new();
            let mut delta = Vec::<(usize, u64)>::new();
            for &(counter, change) in &rule.changes {
                checkpoint();
                let most = i128::from(layout.largest[counter]) - i128::from(change);
                let is_guarded = limits.get(&counter).is_some_and(|&limit| i128::from(limit) <= most);
                if change > 0 && !layout.is_safe[counter] && !is_guarded {
                    fits.extend(test(counter, 0, most).map(|test| (test, counter)));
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
                mask
            });
            let sleeps = program.sleep.ever_skips(id);
            program.rules.push(PackedRule { guards: start..program.guards.len(), fits, delta, key, sleeps });
        }
        program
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
                packed.fits.push((self.tests.len() as u32, counter));
                self.tests.push(test);
            }
        }
    }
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
