//! Which loops are fair.
//!
//! Weak fairness: a rule that stays possible is taken. Strong fairness: also, a step that is possible
//! again and again is taken, where steps of one rule differ by the values that they leave. Neither
//! says how long anything takes, so a step that waits for a clock only has to show all its results.

use hashbrown::HashSet;
use smallvec::SmallVec;

use crate::interpreter::{Action, StepKind};
use crate::model::{Event, Query};
use crate::net::{Cause, Counter, Hop, Net, Path, RuleId};
use crate::options::Fairness;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Step {
    pub rule: RuleId,
    values: SmallVec<[u64; 2]>,
}

impl Step {
    pub fn of(net: &Net, hop: &Hop) -> Self {
        let written = net.rules[hop.rule].writes().iter().zip(&hop.written);
        let values = written
            .filter(|(counter, _)| matches!(net.counters[**counter], Counter::Contents(_) | Counter::Instances(_)));
        Self { rule: hop.rule, values: values.map(|(_, &value)| value).collect() }
    }
}

/// One moment of a loop.
#[derive(Clone, Copy)]
pub struct Choice<'s> {
    pub possible: &'s [Step],
    pub taken: Option<&'s Step>,
}

impl<'s> Choice<'s> {
    /// Whether a loop with this moment in it is weakly fair to the rule.
    pub fn serves(self, rule: RuleId) -> bool {
        self.taken.is_some_and(|step| step.rule == rule) || self.possible.iter().all(|step| step.rule != rule)
    }

    /// A step that strong fairness demands because of this moment, and that is not among `taken`.
    pub fn demand(self, net: &Net, taken: &HashSet<&Step>) -> Option<&'s Step> {
        let is_demanded =
            |step: &Step| !waits_for_clock(net, step.rule) || self.taken.is_some_and(|own| own.rule == step.rule);
        self.possible.iter().find(|&step| !taken.contains(step) && is_demanded(step))
    }
}

fn waits_for_clock(net: &Net, rule: RuleId) -> bool {
    match net.rules[rule].cause {
        Cause::Step(Action { transition, kind: StepKind::End }) => net.model.duration(transition).least > 0,
        cause => matches!(cause, Cause::Event(Event::Timer(_)) | Cause::Ripening(_)),
    }
}

/// What makes a loop unfair.
pub enum Neglect<'s> {
    Rule(RuleId),
    Step(&'s Step),
}

pub fn taken<'s>(choices: &[Choice<'s>]) -> HashSet<&'s Step> {
    choices.iter().filter_map(|choice| choice.taken).collect()
}

pub fn neglect<'s>(net: &Net, fairness: Fairness, choices: &[Choice<'s>]) -> Option<Neglect<'s>> {
    let mut candidates = choices.first().filter(|_| fairness != Fairness::None)?.possible.iter().map(|step| step.rule);
    let starved = candidates.find(|&rule| !choices.iter().any(|choice| choice.serves(rule)));
    starved.map(Neglect::Rule).or_else(|| {
        let taken = (fairness == Fairness::Strong).then(|| taken(choices))?;
        choices.iter().find_map(|choice| choice.demand(net, &taken)).map(Neglect::Step)
    })
}

/// Judges the hops from `loop_from` on, or with none there the rest at the end, without the packed engine.
pub fn is_fair(net: &Net, fairness: Fairness, path: &Path, loop_from: usize) -> bool {
    let mut counters =
        net.end_of(&Path { hops: path.hops[..loop_from].to_vec(), start: path.start.clone(), schedule: None });
    let possible = |counters: &[u64]| -> Vec<Step> {
        let has_ended = net.satisfies(counters, &Query::Ending);
        (0..net.rules.len())
            .filter(|_| !has_ended)
            .flat_map(|rule| net.hops(rule, counters))
            .map(|hop| Step::of(net, &hop))
            .collect()
    };
    let mut moments = Vec::new();
    for hop in &path.hops[loop_from..] {
        moments.push((possible(&counters), Some(Step::of(net, hop))));
        net.apply(&mut counters, hop);
    }
    if moments.is_empty() {
        moments.push((possible(&counters), None));
    }
    let choices: Vec<_> = moments.iter().map(|(possible, taken)| Choice { possible, taken: taken.as_ref() }).collect();
    neglect(net, fairness, &choices).is_none()
}
