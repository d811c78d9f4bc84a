//! `reversible`: every run can return to the state in which it began.

use bitvec::vec::BitVec;

use super::replay::Run;
use super::{Answer, Decision, Subject, Survey, stuck};
use crate::net::Path;
use crate::report::Evidence;
use crate::search::Limit;

pub fn decide(survey: &Survey) -> Decision {
    let path =
        if survey.subject.engine.net.starts.len() == 1 { from_the_one_start(survey)? } else { from_any_start(survey)? };
    match path {
        Some(path) => Ok(Answer::Violated(vec![explain(survey.subject, survey.subject.replay(&path)?)])),
        None => survey.none_found(),
    }
}

fn from_the_one_start(survey: &Survey) -> Result<Option<Path>, Limit> {
    let mut start = BitVec::repeat(false, survey.space.frontier()?.len());
    start.iter_mut().take(1).for_each(|mut bit| *bit = true);
    survey.space.first_cut_off_from(start)?.map(|position| survey.path_to(position)).transpose()
}

/// Each choice of inputs is a start of its own, which its runs must return to.
fn from_any_start(survey: &Survey) -> Result<Option<Path>, Limit> {
    let space = &survey.space;
    let ((graph, components), frontier) = (space.graph()?, space.frontier()?);
    let is_uncertain = components.reachable_flags(graph, |node| frontier[node].into());
    let mut shortest: Option<(usize, Vec<usize>)> = None;
    for start in (0..graph.len()).take_while(|&node| space.witness_at(node).is_ok_and(|witness| witness.depth == 0)) {
        survey.subject.engine.budget.check()?;
        let walk = graph
            .walk(start, |node| !components.are_joined(start, node) && is_uncertain[components.of_node(node)] == 0);
        shortest = shortest.into_iter().chain(walk.map(|walk| (start, walk))).min_by_key(|(_, walk)| walk.len());
    }
    shortest
        .map(|(start, walk)| Ok(Path { hops: space.hops_along(start, &walk)?, ..survey.path_to(start)? }))
        .transpose()
}

pub fn explain(subject: Subject, run: Run) -> Evidence {
    let mut evidence =
        Evidence::new(format!("after {} there is no way back to the start", run.name_step(run.steps.len())));
    let last = run
        .steps
        .last()
        .and_then(|step| subject.model.transitions.iter().find(|transition| transition.id == step.transition));
    last.into_iter().for_each(|transition| evidence.label(&transition.span, "nothing can undo this"));
    evidence.notes.push(stuck::tokens_note(subject.model, &run.end));
    run.into_evidence(evidence)
}
