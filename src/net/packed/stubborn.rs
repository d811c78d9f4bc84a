//! Stubborn sets (Valmari): in each state of an untimed net, only some of the enabled rules are followed.
//! The [`Aim`] says what that preserves.
//!
//! A set is closed under two demands. With an enabled rule it has all that could disable it, or be
//! disabled by it, or that share computed counters with it. With a disabled rule it has all that
//! could remove one of its hindrances. Rules outside the set can then be put off without loss.

use hashbrown::HashSet;

use super::program::Program;
use crate::model::Query;
use crate::net::conditions::sum;
use crate::net::independence::Use;
use crate::net::{CounterId, Guard, PlainNet};
use crate::search::{Block, Successors};
use crate::simd::{LANES, lanes};

/// Enabled rules to try as the seed of a set.
const MAX_SEEDS: usize = 24;

/// What the pruned states must still show.
pub enum Aim {
    /// Every ending, and whether a run can go on for ever. If no rule is put off for ever, also
    /// which rules can fire again.
    Endings,
    /// The same, and then also the most tokens on these counters.
    Peaks(Vec<CounterId>),
    /// Whether this can become true. It must be [relaxed](crate::net::Net::relaxed).
    Towards(Query),
}

/// Each counter has one list of rules for each use.
fn list(counter: CounterId, usage: Use) -> usize {
    4 * counter.index() + usage as usize
}

pub struct StubbornSets {
    aim: Aim,
    lists: Vec<Vec<usize>>,
    /// By rule: the lists that must join it when it is enabled.
    rivals: Vec<Vec<usize>>,
    /// States in which nothing is pruned, because something would otherwise be put off for ever.
    pub in_full: HashSet<Vec<u64>>,
}

impl StubbornSets {
    pub fn new(net: &PlainNet, aim: Aim) -> Self {
        let mut is_watched = net.by_counter(false);
        if let Aim::Peaks(counters) = &aim {
            counters.iter().for_each(|&counter| is_watched[counter] = true);
        }
        let mut lists = vec![Vec::new(); 4 * net.counters.len()];
        let mut rivals = Vec::new();
        for (id, rule) in net.rules.iter().enumerate() {
            rule.uses().for_each(|(counter, usage)| lists[list(counter, usage)].push(id));
            // Taking a token first would hide the peak that a later one makes.
            let peaks = rule.uses().filter(|&(counter, usage)| is_watched[counter] && usage == Use::Lowers);
            let peaks = peaks.map(|(counter, _)| list(counter, Use::Raises));
            rivals.push(rule.uses().map(|(counter, usage)| list(counter, usage.rival())).chain(peaks).collect());
        }
        Self { aim, lists, rivals, in_full: HashSet::new() }
    }
}

/// One thread's means to work out sets.
pub(super) struct StubbornFilter<'p> {
    program: &'p Program<'p>,
    stubborn_sets: &'p StubbornSets,
    counters: Vec<u64>,
    /// By lane.
    enabled: Vec<Vec<usize>>,
    /// By rule: the lanes that follow it.
    followed: Vec<u64>,
    /// A rule or list is in the current set when it has the current stamp.
    stamp: u64,
    rule_stamps: Vec<u64>,
    list_stamps: Vec<u64>,
    pending: Vec<usize>,
}

impl<'p> StubbornFilter<'p> {
    pub fn new(program: &'p Program<'p>, stubborn_sets: &'p StubbornSets) -> Self {
        Self {
            program,
            stubborn_sets,
            counters: Vec::new(),
            enabled: vec![Vec::new(); LANES],
            followed: vec![0; stubborn_sets.rivals.len()],
            stamp: 0,
            rule_stamps: vec![0; stubborn_sets.rivals.len()],
            list_stamps: vec![0; stubborn_sets.lists.len()],
            pending: Vec::new(),
        }
    }

    /// `fires` has, by rule, the lanes in which it is enabled. The block's successors begin at `from`.
    pub fn prune(&mut self, block: &Block, fires: &[u64], successors: &mut Successors, from: usize) {
        for (rule, &mask) in fires.iter().enumerate() {
            lanes(mask).for_each(|lane| self.enabled[lane].push(rule));
        }
        self.followed.fill(0);
        for lane in 0..block.len {
            let mut enabled = std::mem::take(&mut self.enabled[lane]);
            self.counters = self.program.layout.unpack(&block.state(lane));
            let chosen = self.choose(&enabled, |rule| fires[rule] >> lane & 1 == 1);
            chosen.as_ref().unwrap_or(&enabled).iter().for_each(|&rule| self.followed[rule] |= 1 << lane);
            enabled.clear();
            self.enabled[lane] = enabled;
        }
        successors.retain(from, |rule, lane| self.followed[rule] >> lane & 1 == 1);
    }

    /// The enabled rules of a small set, or `None` for all.
    fn choose(&mut self, enabled: &[usize], is_enabled: impl Fn(usize) -> bool + Copy) -> Option<Vec<usize>> {
        let stubborn_sets = self.stubborn_sets;
        if !stubborn_sets.in_full.is_empty() && stubborn_sets.in_full.contains(&self.counters) {
            return None;
        }
        if let Aim::Towards(goal) = &stubborn_sets.aim {
            if self.program.net.satisfies(&self.counters, goal) {
                return None;
            }
            self.begin_set();
            self.add_ways_to(goal);
            return self.close(is_enabled, enabled.len(), 0);
        }
        let mut best: Option<Vec<usize>> = None;
        for &seed in enabled.iter().take(MAX_SEEDS) {
            let to_beat = best.as_ref().map_or(enabled.len(), Vec::len);
            if to_beat == 1 {
                break;
            }
            self.begin_set();
            self.add_rule(seed);
            best = self.close(is_enabled, to_beat, seed).or(best);
        }
        best
    }

    fn begin_set(&mut self) {
        self.stamp += 1;
        self.pending.clear();
    }

    fn add_rule(&mut self, rule: usize) {
        if std::mem::replace(&mut self.rule_stamps[rule], self.stamp) != self.stamp {
            self.pending.push(rule);
        }
    }

    fn add_list(&mut self, list: usize) {
        if std::mem::replace(&mut self.list_stamps[list], self.stamp) != self.stamp {
            self.stubborn_sets.lists[list].iter().for_each(|&rule| self.add_rule(rule));
        }
    }

    /// Adds rules of which one must fire before the goal, which is false, can be true.
    fn add_ways_to(&mut self, goal: &Query) {
        match goal {
            Query::AtLeast(terms, least) if sum(terms, &self.counters) < *least => {
                for &(counter, factor) in terms {
                    self.add_list(list(counter, Use::towards(factor)));
                }
            }
            Query::All(parts) => {
                if let Some(unmet) = parts.iter().find(|part| !self.program.net.satisfies(&self.counters, part)) {
                    self.add_ways_to(unmet);
                }
            }
            Query::Any(parts) => parts.iter().for_each(|part| self.add_ways_to(part)),
            _ => {}
        }
    }

    /// Gives up at `to_beat` enabled rules, or at one below `seed`, whose own set was tried before.
    fn close(&mut self, is_enabled: impl Fn(usize) -> bool, to_beat: usize, seed: usize) -> Option<Vec<usize>> {
        let mut members = Vec::new();
        while let Some(rule) = self.pending.pop() {
            if !is_enabled(rule) {
                self.add_enablers(rule);
                continue;
            }
            members.push(rule);
            if members.len() >= to_beat || rule < seed {
                return None;
            }
            self.stubborn_sets.rivals[rule].iter().for_each(|&list| self.add_list(list));
        }
        Some(members)
    }

    fn add_enablers(&mut self, rule: usize) {
        let rule = &self.program.net.rules[rule];
        let remedy = |guard: &Guard| Some(list(guard.counter, guard.remedy(self.counters[guard.counter])?));
        let cost =
            |&list: &usize| if self.list_stamps[list] == self.stamp { 0 } else { self.stubborn_sets.lists[list].len() };
        match rule.guards.iter().filter_map(remedy).min_by_key(cost) {
            Some(list) => self.add_list(list),
            // A condition is false, until something that it reads changes.
            None => rule.inputs().for_each(|counter| {
                self.add_list(list(counter, Use::Raises));
                self.add_list(list(counter, Use::Lowers));
            }),
        }
    }
}
