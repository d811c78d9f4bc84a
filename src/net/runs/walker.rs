//! Takes one step after another, and keeps track of the rules whose guards hold.

use fastrand::Rng;

use crate::net::{ByCounter, ByRule, CounterId, Guard, Hop, Net, Path, RuleId};

pub struct Walker<'n> {
    pub net: &'n Net<'n>,
    pub counters: Vec<u64>,
    pub path: Path,
    pub random: Rng,
    /// The rules whose guards hold. Those that have just become so tend to be last.
    pub ready: Vec<RuleId>,
    /// How many of its guards fail, and if none, where it is in `ready`.
    failing: ByRule<usize>,
    positions: ByRule<usize>,
    guards: ByCounter<Vec<(RuleId, Guard)>>,
}

impl<'n> Walker<'n> {
    pub fn new(net: &'n Net<'n>, start: &[u64], seed: u64) -> Self {
        let mut guards = net.by_counter(Vec::new());
        for (id, rule) in net.rules.iter_enumerated() {
            rule.guards.iter().for_each(|&guard| guards[guard.counter].push((id, guard)));
        }
        let fails = |guard: &&Guard| !guard.admits(start[guard.counter]);
        let failing: ByRule<usize> = net.rules.iter().map(|rule| rule.guards.iter().filter(fails).count()).collect();
        let ready: Vec<RuleId> = failing.indices().filter(|&rule| failing[rule] == 0).collect();
        let mut positions = net.by_rule(0);
        ready.iter().enumerate().for_each(|(position, &rule)| positions[rule] = position);
        let path = Path { start: start.to_vec(), ..Path::default() };
        Self { net, counters: start.to_vec(), path, random: Rng::with_seed(seed), ready, failing, positions, guards }
    }

    /// Goes back to one of the initial states.
    pub fn restart(&mut self) {
        let start = &self.net.starts[self.random.usize(..self.net.starts.len())];
        self.net.counters.indices().for_each(|counter| self.set(counter, start[counter]));
        start.clone_into(&mut self.path.start);
        self.path.hops.clear();
    }

    pub fn is_ready(&self, rule: RuleId) -> bool {
        self.failing[rule] == 0
    }

    fn set(&mut self, counter: CounterId, value: u64) {
        let old = std::mem::replace(&mut self.counters[counter], value);
        for &(rule, guard) in self.guards[counter].iter().take_while(|_| old != value) {
            match (guard.admits(old), guard.admits(value)) {
                (true, false) => {
                    self.failing[rule] += 1;
                    if self.failing[rule] == 1 {
                        let position = self.positions[rule];
                        self.ready.swap_remove(position);
                        if let Some(&moved) = self.ready.get(position) {
                            self.positions[moved] = position;
                        }
                    }
                }
                (false, true) => {
                    self.failing[rule] -= 1;
                    if self.failing[rule] == 0 {
                        self.positions[rule] = self.ready.len();
                        self.ready.push(rule);
                    }
                }
                _ => {}
            }
        }
    }

    fn add_changes(&mut self, rule: RuleId, sign: i64) {
        for &(counter, change) in &self.net.rules[rule].changes {
            self.set(counter, self.counters[counter].wrapping_add_signed(sign * change));
        }
    }

    /// Judges the state after a rule's arithmetic, without taking the step.
    pub fn preview<T>(&mut self, rule: RuleId, judge: impl FnOnce(&Self) -> T) -> T {
        self.add_changes(rule, 1);
        let judgement = judge(self);
        self.add_changes(rule, -1);
        judgement
    }

    /// Takes a step, by `wish` if it can, and returns its rule.
    pub fn step(&mut self, wish: Option<RuleId>) -> Option<RuleId> {
        let first = self.random.usize(..self.ready.len().max(1));
        let in_turn = wish.iter().chain(&self.ready[first..]).chain(&self.ready[..first]);
        let mut hops = in_turn.map(|&rule| self.net.hops(rule, &self.counters)).find(|hops| !hops.is_empty())?;
        let hop: Hop = hops.swap_remove(self.random.usize(..hops.len()));
        self.add_changes(hop.rule, 1);
        for (&counter, &value) in self.net.rules[hop.rule].writes().iter().zip(&hop.written) {
            self.set(counter, value);
        }
        self.path.hops.push(hop);
        self.path.hops.last().map(|hop| hop.rule)
    }
}
