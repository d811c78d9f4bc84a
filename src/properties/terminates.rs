//! `terminates`: no run takes steps for ever.

use super::temporal::{standstill, trail};
use crate::check::{Answer, Decision, Inconclusive, Subject, Survey};
use crate::engines::temporal::{Conclusion, Problem, Tail, Trail, decide_on_graph};
use crate::engines::{Claim, Finding, Question};
use crate::explain::Run;
use crate::model::{Formula, Model, Property, Runs, Steps, Transition};
use crate::net::packed::Watch;
use crate::options::Check;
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
        .filter_map(|hop| subject.explorer.net.rules[hop.rule].action())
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
    let help = format!(
        "count the rounds in a token, and leave the loop after a fixed number{}",
        trail::fairness_hint(subject.model.fairness)
    );
    run.into_evidence(Evidence { loop_from, ..evidence.with_help(help) })
}

/// In LTL: from some time on, no transition fires or starts.
pub fn steps_cease(model: &Model) -> Formula {
    let begins = Formula::step(&Steps { transitions: (0..model.transitions.len()).collect(), are_ends: false });
    Formula::eventually(Runs::This, Formula::always(Runs::This, !begins))
}

/// The same, of fair runs only.
pub struct Fairly(Problem);

impl Fairly {
    pub fn new(model: &Model) -> Self {
        Self(Problem { property: Property::Ltl(steps_cease(model)), fairness: model.fairness, wants_trail: true })
    }
}

impl Question for Fairly {
    fn watches(&self, _: Subject) -> Vec<Watch> {
        Vec::new()
    }

    fn decide(&self, survey: &Survey) -> Decision {
        if !survey.space.is_complete() {
            return Ok(Answer::Open);
        }
        let Conclusion { trail: Some(mut found), .. } = decide_on_graph(&self.0, &survey.space)? else {
            return Ok(Answer::Holds);
        };
        let run = trail::confirm(survey.subject, &self.0, &mut found)?;
        let Trail { path, tail: Tail::Loop(loop_from), .. } = found else { return Err(Inconclusive::Replay) };
        let note = standstill::note(survey.subject, &run, &path, loop_from);
        let mut evidence = explain(survey.subject, run, &Lasso { path, loop_from });
        evidence.notes.extend(note);
        Ok(Answer::Violated(vec![evidence]))
    }

    fn claim(&self, _: Subject) -> Option<Claim> {
        Some(Claim::Terminates)
    }

    fn accepts(&self, finding: &Finding) -> bool {
        matches!(finding, Finding::Proved)
    }

    fn conclude(&self, _: Subject, _: &Finding) -> Decision {
        Ok(Answer::Holds)
    }

    fn promise(&self) -> String {
        Check::Terminates.promise()
    }
}
