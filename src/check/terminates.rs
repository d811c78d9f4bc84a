//! `terminates`: no run takes steps for ever.

use super::replay::Run;
use super::{Answer, Decision, Subject, Survey};
use crate::model::Transition;
use crate::report::Evidence;
use crate::space::Lasso;
use crate::words;

pub fn decide(survey: &Survey) -> Decision {
    let (subject, space) = (survey.subject, &survey.space);
    let cycle = space.graph().and_then(|(graph, components)| {
        let is_cyclic = components.cyclic(graph, |edge| space.is_step(edge));
        (0..graph.len())
            .find(|&node| is_cyclic[components.of_node(node)])
            .map(|node| space.lasso_through(node))
            .transpose()
    });
    let evidence = match (cycle, &space.pump) {
        (Ok(Some(cycle)), _) => explain(subject, subject.replay_cycle(&cycle)?, &cycle),
        (_, Some(pump)) => explain(subject, subject.replay_lasso(pump)?.0, pump),
        (Ok(None), None) => return survey.none_found(),
        (Err(limit), None) => return Err(limit.into()),
    };
    Ok(Answer::Violated(vec![evidence]))
}

/// Each once, in the order of their first steps.
pub fn transitions_in_loop<'m>(subject: Subject<'m>, lasso: &Lasso) -> Vec<&'m Transition> {
    let mut seen = hashbrown::HashSet::new();
    let ids = lasso.path.hops[lasso.loop_from..]
        .iter()
        .filter_map(|hop| subject.engine.net.rules[hop.rule].action())
        .map(|action| action.transition);
    ids.filter(|&id| seen.insert(id)).map(|id| &subject.model.transitions[id]).collect()
}

pub fn explain(subject: Subject, run: Run, lasso: &Lasso) -> Evidence {
    let transitions = transitions_in_loop(subject, lasso);
    let mut evidence = Evidence::new(format!(
        "a run can go round {} for ever",
        words::names(transitions.iter().map(|transition| transition.name()))
    ));
    transitions.first().into_iter().for_each(|first| evidence.label(&first.span, "the loop begins here"));
    let loop_from = Some(run.loop_from);
    run.into_evidence(Evidence {
        loop_from,
        ..evidence.with_help("count the rounds in a token, and leave the loop after a fixed number")
    })
}
