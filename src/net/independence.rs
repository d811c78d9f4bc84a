//! Syntactic independence, which partial-order methods rest on: how each rule uses each counter.
//!
//! One rule can enable another only by raising what that needs or lowering what it limits, and disable
//! it only the other way round. Rules that do neither commute. A computed part needs and limits all
//! that it reads, and raises and lowers all that it writes, so this holds for data and time too.

use hashbrown::HashMap;

use super::{ByCounter, ByRule};
use super::{CounterId, Guard, Rule, RuleId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Raises,
    Lowers,
    /// Too low a value disables the rule.
    Needs,
    /// Too high a value does.
    Limits,
}

impl Use {
    /// The change that goes the way of this sign.
    pub fn towards(sign: i64) -> Self {
        if sign > 0 { Self::Raises } else { Self::Lowers }
    }

    pub fn is_change(self) -> bool {
        matches!(self, Self::Raises | Self::Lowers)
    }

    /// The use of the same counter that can disable a rule with this one, or be disabled by it.
    pub fn rival(self) -> Self {
        match self {
            Self::Raises => Self::Limits,
            Self::Limits => Self::Raises,
            Self::Lowers => Self::Needs,
            Self::Needs => Self::Lowers,
        }
    }
}

impl Guard {
    /// The change without which it stays false. `None` if it is true.
    pub fn remedy(&self, value: u64) -> Option<Use> {
        (!self.admits(value)).then_some(if value < self.least { Use::Raises } else { Use::Lowers })
    }
}

impl Rule {
    pub fn uses(&self) -> impl Iterator<Item = (CounterId, Use)> {
        let changes = self.changes.iter().map(|&(counter, change)| (counter, Use::towards(change)));
        let tests = self.guards.iter().flat_map(|guard| {
            let needs = (guard.least > 0).then_some((guard.counter, Use::Needs));
            needs.into_iter().chain(guard.has_limit().then_some((guard.counter, Use::Limits)))
        });
        let reads = self.inputs().flat_map(|counter| [(counter, Use::Needs), (counter, Use::Limits)]);
        let writes = self.writes().iter().flat_map(|&counter| [(counter, Use::Raises), (counter, Use::Lowers)]);
        changes.chain(tests).chain(reads).chain(writes)
    }
}

/// All of one rule's uses of one counter.
#[derive(Clone, Copy)]
pub struct Access {
    pub rule: RuleId,
    uses: [bool; 4],
    /// It needs more than it takes.
    reads: bool,
}

impl Access {
    /// In the order of the rules.
    pub fn by_counter(rules: &ByRule<Rule>, counters: usize) -> ByCounter<Vec<Self>> {
        let mut accesses = ByCounter::from_vec(vec![Vec::<Self>::new(); counters]);
        for (id, rule) in rules.iter_enumerated() {
            let mut spare: HashMap<CounterId, u64> =
                rule.guards.iter().map(|guard| (guard.counter, guard.least)).collect();
            for &(counter, change) in &rule.changes {
                spare.entry(counter).and_modify(|spare| *spare = spare.saturating_add_signed(change.min(0)));
            }
            spare.extend(rule.inputs().map(|counter| (counter, 1)));
            for (counter, usage) in rule.uses() {
                let reads = spare.get(&counter).is_some_and(|&spare| spare > 0);
                let known = accesses[counter].pop_if(|last| last.rule == id);
                let mut access = known.unwrap_or(Self { rule: id, uses: [false; 4], reads });
                access.uses[usage as usize] = true;
                accesses[counter].push(access);
            }
        }
        accesses
    }

    fn has(&self, usage: Use) -> bool {
        self.uses[usage as usize]
    }

    /// Whether "`first`, then `self`" may be possible where "`self`, then `first`" is not. If it `had_enough`
    /// before, then what `first` adds does not matter.
    pub fn must_follow(&self, first: &Self, had_enough: bool) -> bool {
        use Use::*;
        let enables = (first.has(Raises) && self.has(Needs) && !had_enough) || (first.has(Lowers) && self.has(Limits));
        let disables = (self.has(Lowers) && first.reads) || (self.has(Raises) && first.has(Limits));
        enables || disables
    }
}
