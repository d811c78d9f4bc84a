//! A run of a derived model, in the original's rules and values.

use hashbrown::HashMap;

use crate::explain::Subject;
use crate::interpreter::State;
use crate::model::Time;
use crate::net::{Cause, Counter, CounterId, Net, Path, RuleId};

pub struct RetoldStep {
    pub rule: RuleId,
    /// The lists of values that it leaves, which tell its choices apart.
    pub values: Vec<(CounterId, u64)>,
    pub time: Time,
}

pub struct Retelling {
    /// An index into the original's initial states.
    pub start: usize,
    pub steps: Vec<RetoldStep>,
    /// When the run arrives, perhaps after a last wait.
    pub end: Time,
    /// Of the derived model.
    pub last: State,
}

pub fn rules_by_cause(net: &Net) -> HashMap<Cause, RuleId> {
    net.rules.iter_enumerated().map(|(id, rule)| (rule.cause, id)).collect()
}

impl Retelling {
    /// `counterpart` gives the original's rule for a step, or `None` to leave it out.
    pub fn of(
        original: &Net,
        derived: Subject,
        path: &Path,
        counterpart: impl Fn(Cause) -> Option<RuleId>,
    ) -> Option<Self> {
        let mut path = path.clone();
        if let (None, Some(timed)) = (&path.schedule, derived.net().timed()) {
            path.schedule = Some(timed.schedule(&path, Some)?);
        }
        let is_list = |id: CounterId| matches!(original.counters[id], Counter::Contents(_) | Counter::Instances(_));
        let (mut start, mut steps, mut hops_taken) = (None, Vec::new(), 0usize);
        let mut see = |state: &State| {
            if hops_taken == 0 {
                start = original.starts.iter().position(|start| {
                    original
                        .agrees(state, original.counters.indices().filter(|&id| is_list(id)).map(|id| (id, start[id])))
                });
            } else if let Some(rule) = counterpart(derived.net().rules[path.hops[hops_taken - 1].rule].cause) {
                let written = original.rules[rule].writes().iter().copied().zip(original.hop_into(rule, state).written);
                let time = path.schedule.as_ref().map_or(0, |schedule| schedule.times[hops_taken - 1]);
                steps.push(RetoldStep { rule, values: written.filter(|&(id, _)| is_list(id)).collect(), time });
            }
            hops_taken += 1;
        };
        let (run, _) = derived.replay_in_two_parts(&path, 0, &mut see).ok()?;
        see(&run.end);
        Some(Self { start: start?, steps, end: run.now, last: run.end })
    }
}
