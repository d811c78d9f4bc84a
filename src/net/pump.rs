//! Self-covering sequences, as in Karp and Miller's tree: a *pump* is a loop that adds tokens and is sure
//! to repeat for ever, which proves the net unbounded. It applies to any net, but a loop counts only if
//! no limit, condition or clock can notice what it adds.

use super::{Counter, CounterId, Hop, Net, Path};
use crate::options::TokenOrder;

/// Every pair of states is compared on this much of a path's end.
const WINDOW: usize = 300;

impl Net<'_> {
    /// The steps of `path` that make a pump, the earliest and shortest first.
    pub fn find_pump(&self, path: &Path) -> Option<std::ops::Range<usize>> {
        let states = self.states_along(&path.start, &path.hops);
        let size = |state: &Vec<u64>| {
            let counts = state.iter().zip(&self.counters).filter(|(_, counter)| counter.is_count());
            counts.map(|(&value, _)| u128::from(value)).sum()
        };
        let sizes: Vec<u128> = states.iter().map(size).collect();
        let last = path.hops.len();
        let ends = |start: usize| {
            if last - start <= WINDOW || start < WINDOW / 10 { start + 1..last + 1 } else { last..last + 1 }
        };
        let mut loops = (0..last).flat_map(|start| ends(start).map(move |end| start..end));
        loops.find(|steps| {
            sizes[steps.start] < sizes[steps.end]
                && self.repeats(&states[steps.start..=steps.end], &path.hops[steps.clone()])
        })
    }

    /// The same rules as a known pump, in any rotation, if they make a pump from `start` too.
    pub fn pump_from(&self, start: &[u64], known: &[Hop]) -> Option<Vec<Hop>> {
        (0..known.len().min(WINDOW)).find_map(|rotation| {
            let mut counters = start.to_vec();
            let mut hops = Vec::new();
            for model in known.iter().cycle().skip(rotation).take(known.len()) {
                let choices = self.hops(model.rule, &counters);
                hops.push(choices.iter().find(|&hop| hop == model).or(choices.first())?.clone());
                self.apply(&mut counters, &hops[hops.len() - 1]);
            }
            let grows = self.counters.indices().any(|id| self.counters[id].is_count() && counters[id] > start[id]);
            (grows && self.repeats(&self.states_along(start, &hops), &hops)).then_some(hops)
        })
    }

    /// Whether the steps from `loop_from` on add something, and can be repeated for ever.
    pub fn is_pump(&self, path: &Path, loop_from: usize) -> bool {
        let mut entry = path.start.clone();
        path.hops[..loop_from].iter().for_each(|hop| self.apply(&mut entry, hop));
        let states = self.states_along(&entry, &path.hops[loop_from..]);
        states.last() != Some(&entry) && self.repeats(&states, &path.hops[loop_from..])
    }

    pub fn states_along(&self, start: &[u64], hops: &[Hop]) -> Vec<Vec<u64>> {
        let mut states = vec![start.to_vec()];
        for hop in hops {
            let mut next = states[states.len() - 1].clone();
            self.apply(&mut next, hop);
            states.push(next);
        }
        states
    }

    /// Whether the steps can be taken again from their last state, and so on without end.
    fn repeats(&self, states: &[Vec<u64>], hops: &[Hop]) -> bool {
        let (first, last) = (&states[0], &states[hops.len()]);
        let changed = || self.counters.indices().filter(|&id| first[id] != last[id]);
        let rules = || hops.iter().map(|hop| &self.rules[hop.rule]);
        let is_unhindered = |id: CounterId| {
            rules().all(|rule| {
                !rule.writes().contains(&id)
                    && !rule.guards.iter().any(|guard| guard.counter == id && guard.has_limit())
            })
        };
        changed().all(|id| !self.counters[id].is_count() || first[id] < last[id])
            && (!self.is_timed() || changed().all(|id| self.goes_unnoticed(id, states)))
            && changed().all(|id| {
                if self.counters[id].is_count() { is_unhindered(id) } else { self.only_gains(id, states, hops) }
            })
    }

    /// With urgency, one more token can stop time. So no transition at all may tell the next round from this one.
    fn goes_unnoticed(&self, id: CounterId, states: &[Vec<u64>]) -> bool {
        let lowest = states.iter().map(|state| state[id]).min().unwrap_or(0);
        let list = |state: &Vec<u64>| self.list(id, state[id]);
        let mut guards = self.rules.iter().flat_map(|rule| &rule.guards).filter(|guard| guard.counter == id);
        match self.counters[id] {
            Counter::Triggered(_) | Counter::Quiescence | Counter::Clocks | Counter::Instances(_) => false,
            Counter::Knowledge(_) | Counter::Probe(_) => false,
            Counter::Contents(_) => states.iter().flat_map(list).all(|value| Some(&value) == list(&states[0]).first()),
            _ => guards.all(|guard| !guard.has_limit() && guard.least <= lowest),
        }
    }

    /// Whether the values that a list has gained cannot change what the loop does.
    fn only_gains(&self, id: CounterId, states: &[Vec<u64>], hops: &[Hop]) -> bool {
        let list = |state: &Vec<u64>| self.list(id, state[id]);
        let (first, last) = (list(&states[0]), list(&states[hops.len()]));
        let transitions = hops
            .iter()
            .filter_map(|hop| self.rules[hop.rule].action())
            .map(|action| &self.model().transitions[action.transition]);
        match self.counters[id] {
            Counter::Contents(place) if self.model().token_order == TokenOrder::Fifo => {
                let touches: Vec<_> = transitions.filter_map(|transition| transition.touch(place)).collect();
                let is_ignored = touches.iter().all(|touch| touch.needs == 0);
                let is_uniform =
                    || states.iter().all(|state| list(state).iter().all(|value| Some(value) == last.first()));
                is_ignored || (touches.iter().all(|touch| !touch.replaces) && is_uniform())
            }
            Counter::Knowledge(_) | Counter::Probe(_) => {
                let Some(valued) = self.valued() else { return false };
                let needed = transitions.flat_map(|transition| transition.touches()).filter(|touch| touch.needs > 0);
                self.model().globals.is_empty()
                    && needed.into_iter().all(|touch| !valued.knowledge.counters_for(touch.place).contains(&id))
            }
            // Both are sorted, and a step may pick any member.
            _ => {
                let mut gained = last.iter();
                first.iter().all(|value| gained.any(|other| other == value))
            }
        }
    }
}
