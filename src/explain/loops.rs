//! Words for a run that goes round for ever.

use super::Subject;
use crate::model::Transition;
use crate::options::Fairness;
use crate::report::Evidence;
use crate::space::Lasso;
use crate::words;

/// Each once, in the order of their first steps.
pub fn transitions<'m>(subject: Subject<'m>, lasso: &Lasso) -> Vec<&'m Transition> {
    let mut seen = hashbrown::HashSet::new();
    let ids = lasso.path.hops[lasso.loop_from..]
        .iter()
        .filter_map(|hop| subject.net().rules[hop.rule].action())
        .map(|action| action.transition);
    ids.filter(|&id| seen.insert(id)).map(|id| &subject.model.transitions[id]).collect()
}

pub fn names(subject: Subject, lasso: &Lasso) -> String {
    words::names(transitions(subject, lasso).iter().map(|transition| transition.name()))
}

pub fn label_beginning(subject: Subject, lasso: &Lasso, evidence: &mut Evidence) {
    let transitions = transitions(subject, lasso);
    evidence.elements = transitions.iter().map(|transition| transition.id.clone()).collect();
    if let Some(first) = transitions.first() {
        evidence.label(&first.span, "the loop begins here");
    }
}

/// To follow other advice about a loop.
pub fn fairness_hint(fairness: Fairness) -> &'static str {
    match fairness {
        Fairness::Strong => "",
        Fairness::None => {
            "; if a real run would take a way out sooner or later, assume that with `--fairness weak` or `--fairness strong`"
        }
        Fairness::Weak => "; if a real run would take a way out sooner or later, assume that with `--fairness strong`",
    }
}
