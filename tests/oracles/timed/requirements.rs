//! Random requirements of each kind, with the verdicts of the explorer that counts ticks.

use std::collections::BTreeSet;

use fastrand::Rng;
use gwcheck::internals::modules::interpreter::StepKind;
use gwcheck::internals::modules::model::{Model, PlaceId};
use gwcheck::internals::modules::options::Fairness;

use crate::fair_loops::fair_loop;
use crate::fairness::{Operand, Waits};
use crate::formulas::atoms;
use crate::logic::Tree;
use crate::naive::{Label, Naive};

/// Its kind, its text, and whether it holds.
pub type Requirement = (&'static str, String, bool);

/// Whether some run arrives where `next` gives `None`. That is told how many things it has counted, and each arrow.
fn can_offend(naive: &Naive, next: impl Fn(usize, usize, Label) -> Option<Option<usize>>) -> bool {
    let mut pending = Vec::from_iter((0..naive.starts).map(|start| (start, 0)));
    let mut known = BTreeSet::from_iter(pending.clone());
    while let Some((state, count)) = pending.pop() {
        for arrow in &naive.arrows[state] {
            let Some(after) = next(count, state, arrow.label) else { return true };
            pending.extend(after.map(|count| (arrow.target, count)).filter(|&node| known.insert(node)));
        }
    }
    false
}

fn begins(operand: Operand, label: Label) -> bool {
    matches!((operand, label), (Operand::Transition(id), Label::Step(action)) if action.transition == id && action.kind != StepKind::End)
}

pub fn one_of_each_kind(random: &mut Rng, model: &Model, naive: &Naive, fairness: Fairness) -> Vec<Requirement> {
    let is_used = |&place: &PlaceId| naive.states.iter().any(|state| !state.places[place].is_empty());
    let places = Vec::from_iter(model.places.indices().filter(is_used).map(Operand::Place));
    let transitions = Vec::from_iter(model.transitions.indices().map(Operand::Transition));
    let operands = [&places[..], &transitions].concat();
    let mut pair = || [0; 2].map(|_| operands[random.usize(..operands.len())]);
    let ([earlier, later], [cause, effect], [soon_cause, soon_effect]) = (pair(), pair(), pair());
    let is_early = can_offend(naive, |_, state, label| match () {
        () if earlier.is_state(naive, state) => Some(None),
        () if later.is_state(naive, state) => None,
        () if earlier.is_step(label) => Some(None),
        () => (!begins(later, label)).then_some(Some(0)),
    });
    let (counted, most) = (transitions[random.usize(..transitions.len())], random.usize(..3));
    let is_too_often = can_offend(naive, |count, _, label| {
        Some(count + usize::from(begins(counted, label))).filter(|&count| count <= most).map(Some)
    });
    let is_answered = fair_loop(naive, fairness, &Waits::of(naive, cause, effect).links, &|_| true).is_none();
    let (seconds, waits) = (random.usize(..Waits::MAX_TICKS), Waits::of(naive, soon_cause, soon_effect));
    let is_soon = waits.longest <= seconds && fair_loop(naive, Fairness::Strong, &waits.links, &|_| true).is_none();
    let (names, truths) = atoms(random, model, naive);
    let tree = std::iter::repeat_with(|| Tree::random(random, names.len(), true, 2))
        .find(|tree| !tree.text(&names).contains("X "))
        .unwrap();
    let [first, second] = [random.bool(), random.bool()];
    let is_reached = (0..naive.states.len()).any(|state| truths[0][state] == first && truths[1][state] == second);
    let literal = |atom: usize, truth| format!("{}({})", if truth { "" } else { "!" }, names[atom]);
    let name = |operand: Operand| operand.name(model);
    vec![
        ("before", format!("{} before {}", name(earlier), name(later)), !is_early),
        ("at most", format!("{} at most {most} times", name(counted)), !is_too_often),
        ("leads to", format!("{} leads to {}", name(cause), name(effect)), is_answered),
        ("within", format!("{} leads to {} within PT{seconds}S", name(soon_cause), name(soon_effect)), is_soon),
        ("LTL", tree.text(&names), tree.ltl(naive, &truths, fairness)),
        ("invariant", format!("AG !({} & {})", literal(0, first), literal(1, second)), !is_reached),
    ]
}
