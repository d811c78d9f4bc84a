//! A formula or a pattern that the author states.

mod response;
pub mod standstill;
mod timed_ctl;
pub mod trail;

use crate::check::{Answer, Decision, Inconclusive, Subject, Survey};
use crate::engines::temporal::{Conclusion, Problem, Tail, Trail, decide_on_graph};
use crate::engines::{Claim, Finding, Question};
use crate::model::{Formula, Model, Property, Query, Requirement};
use crate::net::Path;
use crate::net::packed::{Observations, Sightings, Watch};
use crate::options::Fairness;
use crate::report::Evidence;
use crate::words;

pub struct TemporalProperty<'r> {
    problem: Problem,
    /// `None` in the contest, which wants no evidence.
    stated: Option<&'r Requirement>,
}

impl<'r> TemporalProperty<'r> {
    pub fn of(requirement: &'r Requirement, model: &Model) -> Self {
        let problem = Problem { property: requirement.property.clone(), fairness: model.fairness, wants_trail: true };
        Self { problem, stated: Some(requirement) }
    }

    pub fn bare(property: Property) -> Self {
        Self { problem: Problem { property, fairness: Fairness::None, wants_trail: false }, stated: None }
    }

    /// `None` where it makes no difference.
    pub fn assumed_fairness(&self) -> Option<Fairness> {
        let property = &self.problem.property;
        (matches!(property, Property::Ltl(_)) && property.reachability().is_none()).then_some(self.problem.fairness)
    }

    /// The states of which a single one decides it, and whether it then holds.
    fn bad_state(&self, subject: Subject) -> Option<(&Query, bool)> {
        // It must hold for each choice of inputs.
        self.problem
            .property
            .reachability()
            .filter(|&(_, is_wanted)| !is_wanted || subject.explorer.net.starts.len() == 1)
    }

    /// Whether the paths of the state graph decide it, although each node stands for many clock values.
    fn is_about_paths(&self, model: &Model) -> bool {
        match &self.problem.property {
            _ if !model.states_time() => true,
            _ if self.stated.is_some_and(|stated| stated.counts_steps) => false,
            Property::Ctl(formula) => timed_ctl::is_about_paths(formula),
            property => !matches!(property, Property::Within { .. }),
        }
    }

    fn simplified(&self, survey: &Survey) -> Problem {
        self.problem.simplified(|query| survey.rules_out(query))
    }

    /// The answer, if it follows from which states there are.
    fn at_a_glance(&self, survey: &Survey) -> Option<bool> {
        self.simplified(survey).property.formula()?.as_constant()
    }

    fn answer(&self, holds: bool, shown: Option<Evidence>) -> Answer {
        let Some(stated) = self.stated else { return Answer::bare(holds) };
        if holds {
            return shown.map_or(Answer::Holds, Answer::Shown);
        }
        let text = words::brief(&stated.text);
        let message = match (&stated.complaint, &shown, stated.property.reachability()) {
            (Some(complaint), ..) => complaint.clone(),
            (.., Some((_, true))) => format!("no run reaches the state that `{text}` asks for"),
            (_, Some(_), _) => format!("a run breaks `{text}`"),
            _ => format!("`{text}` is false"),
        };
        let mut evidence = Evidence { message, ..shown.unwrap_or_default() };
        evidence.label(&stated.span, "the requirement");
        if let Some(fairness) = self.assumed_fairness().filter(|_| evidence.loop_from.is_some()) {
            evidence.help = Some(format!("limit the rounds of this loop{}", trail::fairness_hint(fairness)));
        }
        Answer::Violated(vec![evidence])
    }

    fn by_conclusion(&self, subject: Subject, holds: bool, found: Option<Trail>) -> Decision {
        let show = |mut found: Trail| -> Result<_, Inconclusive> {
            let run = trail::confirm(subject, &self.problem, &mut found)?;
            Ok(trail::describe(subject, run, &found, Evidence::default()))
        };
        Ok(self.answer(holds, found.filter(|_| self.problem.wants_trail).map(show).transpose()?))
    }

    fn by_run(&self, subject: Subject, path: Path, (query, holds): (&Query, bool)) -> Decision {
        let run = subject.replay_to(&path, query)?;
        let tail = if subject.interpreter.satisfies(&run.end, &Query::Ending) { Tail::Rests } else { Tail::Open };
        Ok(self.answer(
            holds,
            Some(trail::describe(subject, run, &Trail { path, tail, shows: Formula::TRUE }, Evidence::default())),
        ))
    }

    fn with_clocks(&self, survey: &Survey) -> Decision {
        let found = match &self.problem.property {
            Property::Within { cause, effect, limit } => response::find_delay(survey, cause, effect, *limit)?,
            Property::Ctl(formula) if let Some((from, goal)) = timed_ctl::as_possibility(formula) => {
                timed_ctl::find_cut_off(survey, from, goal)?
            }
            _ => return Ok(Answer::Unanswerable(timed_ctl::refusal(self.stated))),
        };
        Ok(self.answer(found.is_none(), found))
    }
}

impl Question for TemporalProperty<'_> {
    fn watches(&self, subject: Subject) -> Vec<Watch> {
        let queries = self.bad_state(subject).map_or_else(|| self.problem.queries(), |(query, _)| vec![query.clone()]);
        queries.into_iter().map(|query| Watch { query, keep: 1 }).collect()
    }

    fn is_evident(&self, subject: Subject, seen: &[&Sightings], _: &Observations) -> bool {
        self.bad_state(subject).is_some() && seen[0].count > 0
    }

    fn needs_edges(&self, survey: &Survey) -> bool {
        survey.space.is_complete() && self.bad_state(survey.subject).is_none() && self.at_a_glance(survey).is_none()
    }

    fn decide(&self, survey: &Survey) -> Decision {
        let (subject, space) = (survey.subject, &survey.space);
        let bad_state = self.bad_state(subject);
        match bad_state.and_then(|bad_state| Some((bad_state, survey.sightings(bad_state.0).witnesses.first()?))) {
            Some((bad_state, witness)) if self.problem.wants_trail => {
                self.by_run(subject, space.path_to(witness)?, bad_state)
            }
            Some(((_, holds), _)) => Ok(Answer::bare(holds)),
            None if !space.is_complete() => Ok(Answer::Open),
            None if let Some(holds) = bad_state.map(|(_, holds)| !holds).or_else(|| self.at_a_glance(survey)) => {
                Ok(self.answer(holds, None))
            }
            None if !self.is_about_paths(subject.model) => self.with_clocks(survey),
            None => {
                let Conclusion { holds, trail } = decide_on_graph(&self.simplified(survey), space)?;
                self.by_conclusion(subject, holds, trail)
            }
        }
    }

    fn claim(&self, subject: Subject) -> Option<Claim> {
        match self.bad_state(subject) {
            Some((Query::All(parts), _)) if parts.contains(&Query::Ending) => {
                Some(Claim::NoEnding(Query::all(parts.iter().filter(|&part| *part != Query::Ending).cloned())))
            }
            Some((query, _)) => Some(Claim::Never(query.clone())),
            None => self.is_about_paths(subject.model).then(|| Claim::Temporal(self.problem.clone())),
        }
    }

    fn conclude(&self, subject: Subject, finding: &Finding) -> Decision {
        match (finding, self.bad_state(subject)) {
            (Finding::Proved, Some((_, holds))) => Ok(self.answer(!holds, None)),
            (Finding::Run(path), Some(bad_state)) if self.problem.wants_trail => {
                self.by_run(subject, path.clone(), bad_state)
            }
            (Finding::Run(_), Some((_, holds))) => Ok(Answer::bare(holds)),
            (Finding::Temporal(found), _) => self.by_conclusion(subject, found.holds, found.trail.clone()),
            _ => Err(Inconclusive::Replay),
        }
    }

    fn promise(&self) -> String {
        self.stated.map_or(String::new(), |stated| words::brief(&stated.text))
    }
}
