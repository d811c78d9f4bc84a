//! `reversible`: every run can return to the state in which it began.

use bitvec::vec::BitVec;

use crate::budget::Limit;
use crate::check::{Answer, Decision, Subject, Survey};
use crate::explain::{Run, stuck};
use crate::net::Path;
use crate::net::timed::{Timed, Zone};
use crate::report::Evidence;
use crate::search::Edge;
use crate::space::Federation;

pub fn decide(survey: &Survey) -> Decision {
    let net = survey.subject.explorer.net;
    let path = match net.timed() {
        Some(timed) => with_clocks(survey, timed)?,
        None if net.starts.len() == 1 => from_the_one_start(survey)?,
        None => from_any_start(survey)?,
    };
    match path {
        Some(path) => Ok(Answer::Violated(vec![explain(survey.subject, survey.subject.replay(&path)?)])),
        None => survey.none_found(),
    }
}

fn from_the_one_start(survey: &Survey) -> Result<Option<Path>, Limit> {
    let mut start = BitVec::repeat(false, survey.space.unexpanded()?.len());
    start.iter_mut().take(1).for_each(|mut bit| *bit = true);
    survey.space.first_cut_off_from(start)?.map(|spot| survey.space.path_to_spot(&spot)).transpose()
}

/// Each choice of inputs is a start of its own, which its runs must return to.
fn from_any_start(survey: &Survey) -> Result<Option<Path>, Limit> {
    let space = &survey.space;
    let ((graph, components), frontier) = (space.graph()?, space.unexpanded()?);
    let is_uncertain = components.reachable_flags(graph, |node| frontier[node].into());
    let mut shortest: Option<(usize, Vec<Edge>)> = None;
    for start in 0..space.starts()? {
        survey.subject.explorer.budget.check()?;
        let is_cut_off = |node| !components.are_joined(start, node) && is_uncertain[components.of_node(node)] == 0;
        let walk = graph.walk(start, |edge| is_cut_off(edge.target as usize));
        shortest = shortest.into_iter().chain(walk.map(|walk| (start, walk))).min_by_key(|(_, walk)| walk.len());
    }
    shortest.map(|(start, walk)| Ok(Path { hops: space.hops_along(&walk)?, ..survey.path_to(start)? })).transpose()
}

/// The initial state has all its clocks at zero, so a run must return with them at zero too.
fn with_clocks(survey: &Survey, timed: Timed) -> Result<Option<Path>, Limit> {
    let (space, zones) = (&survey.space, survey.space.zone_graph(timed)?);
    let counters = |node| {
        space.witness_at(node).map(|witness| space.layout.unpack(&witness.state)[..timed.reactive.clocks].to_vec())
    };
    for start in 0..space.starts()? {
        let (home, clocks) = (counters(start)?, &zones.clocks[start]);
        let zero = Zone::point(&vec![0; clocks.zone.size()]);
        let is_home = |node: usize| {
            zones.clocks[node].running == clocks.running
                && zones.clocks[node].zone.includes(&zero)
                && counters(node).as_ref() == Ok(&home)
        };
        let own = zones.graph.descendants(start);
        let seeds = |node| Federation::Some(Vec::from_iter(is_home(node).then(|| zero.clone())));
        if let Some(spot) = zones.first_cut_off(seeds, None, own.iter_ones())? {
            let walk = zones
                .graph
                .walk(start, |edge| edge.target as usize == spot.position)
                .filter(|_| spot.position != start);
            return Ok(Some(
                space.aim(Path { hops: space.hops_along(&walk.unwrap_or_default())?, ..survey.path_to(start)? }, &spot),
            ));
        }
    }
    Ok(None)
}

pub fn explain(subject: Subject, run: Run) -> Evidence {
    let mut evidence = Evidence::new(format!("{} there is no way back to the start", run.moment().unwrap_or_default()));
    let last = run
        .steps
        .last()
        .and_then(|step| subject.model.transitions.iter().find(|transition| transition.id == step.transition));
    last.into_iter().for_each(|transition| evidence.label(&transition.span, "nothing can undo this"));
    evidence.notes.push(stuck::tokens_note(subject.model, &run.end));
    run.into_evidence(evidence)
}
