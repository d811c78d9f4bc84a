//! Holds a counterexample or a witness to its formula and its fairness, and puts it into words.

use super::standstill;
use crate::engines::temporal::{ObservedRun, Pace, fair_pace};
use crate::engines::{Problem, Tail, Trail};
use crate::explain::{Inconclusive, Run, Subject, loops, stuck, times};
use crate::model::{Formula, Property, Query, Steps};
use crate::net::{Hop, Net, Path};
use crate::options::Fairness;
use crate::report::Evidence;
use crate::space::Lasso;

/// Replays the trail on the interpreter. It may lose a last step that shows nothing, and a loop that
/// stops the clock gets its times.
pub fn confirm(subject: Subject, problem: &Problem, trail: &mut Trail) -> Result<Run, Inconclusive> {
    let (net, Trail { path, tail, shows }) = (subject.net(), trail);
    let queries: Vec<Query> = shows.everything().into_iter().filter_map(Formula::query).cloned().collect();
    let rows = subject.observe(path, &queries)?;
    let rules: Vec<_> = path.hops.iter().map(|hop| &net.rules[hop.rule]).collect();
    let state = |query: &Query, at: usize| queries.iter().zip(&rows[at]).any(|(own, &truth)| truth && own == query);
    let step = |steps: &Steps, at: usize| rules[at].is_among(steps);
    let is_shown = |hops: usize, tail| match &problem.property {
        Property::AtMost(steps, most) => (0..hops).filter(|&at| step(steps, at)).count() as u64 > *most,
        _ => ObservedRun { hops, tail, state: &state, step: &step }.prove(shows),
    };
    let is_linear = !matches!(problem.property, Property::Ctl(_));
    if !is_shown(rules.len(), *tail) {
        return Err(Inconclusive::Replay);
    }
    // An automaton reads a state as it leaves it.
    if is_linear && *tail == Tail::Open && !rules.is_empty() && is_shown(rules.len() - 1, Tail::Open) {
        path.hops.pop();
    }
    let fairness = if is_linear { problem.fairness } else { Fairness::None };
    match *tail {
        Tail::Open => subject.replay(path),
        Tail::Rests if is_shown(rules.len(), Tail::Open) || fair_pace(net, fairness, path, rules.len()).is_some() => {
            subject.replay_to(path, &Query::any([Query::Ending, Query::NeedsEnvironment]))
        }
        Tail::Loop(loop_from) if let Some(pace) = fair_pace(net, fairness, path, loop_from) => {
            if fairness == Fairness::Strong && may_neglect_results(net, path, loop_from) {
                return Err(Inconclusive::NoValues);
            }
            if matches!(pace, Pace::Urgent | Pace::Held(_)) {
                path.schedule = Some(standstill::schedule(subject, pace, path, loop_from).ok_or(Inconclusive::Replay)?);
                standstill::confirm(subject, fairness, path, loop_from)?;
            }
            subject.replay_cycle(&Lasso { path: path.clone(), loop_from })
        }
        _ => Err(Inconclusive::Replay),
    }
}

/// A loop that makes symbolic values is only sure to give them every result if it takes each way that they split.
fn may_neglect_results(net: &Net, path: &Path, loop_from: usize) -> bool {
    let Some(valued) = net.valued() else { return false };
    let hops = &path.hops[loop_from..];
    let states = net.states_along(&net.end_of(&path.prefix(loop_from)), hops);
    let steps = || states.iter().zip(hops);
    let is_taken = |state: &Vec<u64>, hop: &Hop| steps().any(|step| step == (state, hop));
    let takes_all =
        |(state, hop): (&Vec<u64>, &Hop)| net.hops(hop.rule, state).iter().all(|other| is_taken(state, other));
    steps().any(|(state, hop)| valued.makes_symbols(state, hop)) && !steps().all(takes_all)
}

pub fn describe(subject: Subject, run: Run, trail: &Trail, mut evidence: Evidence) -> Evidence {
    let satisfies = |query| subject.interpreter.satisfies(&run.end, &query);
    match trail.tail {
        Tail::Loop(loop_from) => {
            loops::label_beginning(subject, &Lasso { path: trail.path.clone(), loop_from }, &mut evidence);
            evidence.loop_from = Some(run.loop_from);
            evidence.notes.extend(standstill::note(subject, &run, &trail.path, loop_from));
        }
        Tail::Rests if satisfies(subject.goal.completion()) => {
            evidence.notes.push("the workflow has then finished".into())
        }
        Tail::Rests => {
            let why = if satisfies(Query::Ending) {
                stuck::explain(subject, &run.end)
            } else {
                times::what_is_awaited(subject, &run)
            };
            evidence.notes.push(format!("nothing more happens: {}", why.message));
            evidence.labels.extend(why.labels);
            evidence.help = why.help;
        }
        Tail::Open => {}
    }
    if evidence.loop_from.is_none() {
        evidence.notes.push(stuck::tokens_note(subject.model, &run.end));
    }
    run.into_evidence(evidence)
}
