//! A formula or a pattern that the author states.

mod response;
pub mod standstill;
mod timed_ctl;
pub mod trail;
mod valued_ctl;

use crate::engines::temporal::{Response, decide_on_graph};
use crate::engines::{Answer, Claim, Conclusion, Decision, Explored, Finding, Problem, Question, Tail, Trail};
use crate::explain::{Inconclusive, Subject, loops};
use crate::model::{Formula, PlaceId, Property, Query, Requirement};
use crate::net::Path;
use crate::net::packed::Watch;
use crate::options::Fairness;
use crate::report::Evidence;
use crate::space::Glance;
use crate::words;
use crate::xpath::Value;

pub struct TemporalProperty<'r> {
    subject: Subject<'r>,
    problem: Problem,
    /// `None` in the contest, which wants no evidence.
    stated: Option<&'r Requirement>,
}

/// `None` where fairness makes no difference to the property.
pub fn assumed_fairness(property: &Property, stated: Fairness) -> Option<Fairness> {
    (matches!(property, Property::Ltl(_)) && property.reachability().is_none()).then_some(stated)
}

impl<'r> TemporalProperty<'r> {
    pub fn of(requirement: &'r Requirement, subject: Subject<'r>) -> Self {
        let mut problem =
            Problem { property: requirement.property.clone(), fairness: subject.model.fairness, wants_trail: true };
        if let (Property::Ctl(formula), Some(_), None) =
            (&problem.property, subject.net().valued(), problem.property.reachability())
            && let Some(linear) = valued_ctl::as_linear(formula)
        {
            (problem.property, problem.fairness) = (Property::Ltl(linear), Fairness::None);
        }
        Self { subject, problem, stated: Some(requirement) }
    }

    pub fn bare(property: Property, subject: Subject<'r>) -> Self {
        // With symbolic values, only the replay shows that a run is real.
        let wants_trail = subject.net().valued().is_some();
        Self { subject, problem: Problem { property, fairness: Fairness::None, wants_trail }, stated: None }
    }

    /// The states of which a single one decides it, and whether it then holds.
    fn decisive_state(&self) -> Option<(&Query, bool)> {
        // It must hold for each choice of inputs.
        let Subject { model, interpreter, .. } = self.subject;
        let is_input =
            |id: PlaceId| interpreter.dataflow.sees(id) && model.places[id].tokens.count_of(&Value::Unknown) > 0;
        let has_symbolic_inputs = || self.subject.net().valued().is_some() && model.places.indices().any(is_input);
        let has_one_start = || self.subject.net().starts.len() == 1 && !has_symbolic_inputs();
        self.problem.property.reachability().filter(|&(_, is_wanted)| !is_wanted || has_one_start())
    }

    /// Whether the paths of the state graph decide it, although each node may stand for many clocks or values.
    fn is_about_paths(&self) -> bool {
        match &self.problem.property {
            Property::Ctl(_) if self.subject.net().valued().is_some() => false,
            _ if !self.subject.model.states_time() => true,
            _ if self.stated.is_some_and(|stated| stated.counts_steps) => false,
            Property::Ctl(formula) => timed_ctl::is_about_paths(formula),
            property => !matches!(property, Property::Within { .. }),
        }
    }

    fn response(&self) -> Option<Response<'_>> {
        Response::of(&self.problem.property)
    }

    fn simplified(&self, explored: &Explored) -> Problem {
        self.problem.simplified(|query| explored.space.rules_out(query))
    }

    /// The answer, if it follows from which states there are.
    fn at_a_glance(&self, explored: &Explored) -> Option<bool> {
        self.simplified(explored).property.formula()?.as_constant()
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
        if let Some(fairness) =
            assumed_fairness(&stated.property, self.problem.fairness).filter(|_| evidence.loop_from.is_some())
        {
            evidence.help = Some(format!("limit the rounds of this loop{}", loops::fairness_hint(fairness)));
        }
        Answer::violated(evidence)
    }

    fn by_conclusion(&self, holds: bool, found: Option<Trail>) -> Decision {
        let show = |mut found: Trail| -> Result<_, Inconclusive> {
            let run = trail::confirm(self.subject, &self.problem, &mut found)?;
            Ok(trail::describe(self.subject, run, &found, Evidence::default()))
        };
        Ok(self.answer(holds, found.filter(|_| self.problem.wants_trail).map(show).transpose()?))
    }

    fn by_run(&self, path: Path, (query, holds): (&Query, bool)) -> Decision {
        let run = self.subject.replay_to(&path, query)?;
        let tail = if self.subject.interpreter.satisfies(&run.end, &Query::Ending) { Tail::Rests } else { Tail::Open };
        Ok(self.answer(
            holds,
            Some(trail::describe(self.subject, run, &Trail { path, tail, shows: Formula::TRUE }, Evidence::default())),
        ))
    }

    fn by_sets(&self, explored: &Explored) -> Decision {
        let found = match &self.problem.property {
            _ if let Some(wait) = self.response() => response::find_delay(explored, wait)?,
            Property::Ctl(formula)
                if self.subject.net().valued().is_some() && valued_ctl::is_supported(explored, formula) =>
            {
                valued_ctl::refute(explored, formula)?
            }
            Property::Ctl(formula) if let Some((from, goal)) = timed_ctl::as_possibility(formula) => {
                timed_ctl::find_cut_off(explored, from, goal)?
            }
            _ => return Ok(Answer::Unanswerable(timed_ctl::refusal(self.subject, self.stated))),
        };
        Ok(self.answer(found.is_none(), found))
    }
}

impl Question for TemporalProperty<'_> {
    fn watches(&self) -> Vec<Watch> {
        let queries = self.decisive_state().map_or_else(|| self.problem.queries(), |(query, _)| vec![query.clone()]);
        queries.into_iter().map(Watch::first).collect()
    }

    fn is_evident(&self, glance: &Glance) -> bool {
        self.decisive_state().is_some_and(|(query, _)| glance.has_seen(query))
    }

    fn evident_answer(&self) -> Option<Answer> {
        self.decisive_state().filter(|_| !self.problem.wants_trail).map(|(_, holds)| Answer::bare(holds))
    }

    fn needs_edges(&self, explored: &Explored) -> bool {
        explored.space.is_complete() && self.decisive_state().is_none() && self.at_a_glance(explored).is_none()
    }

    fn examine(&self, explored: &Explored) -> Decision {
        let space = &explored.space;
        let decisive_state = self.decisive_state();
        match decisive_state
            .and_then(|decisive_state| Some((decisive_state, space.sightings(decisive_state.0).witnesses.first()?)))
        {
            Some((decisive_state, witness)) if self.problem.wants_trail => {
                self.by_run(space.path_to(witness)?, decisive_state)
            }
            Some(((_, holds), _)) => Ok(Answer::bare(holds)),
            None if !space.is_complete() => Err(Inconclusive::Incomplete),
            None if let Some(holds) =
                decisive_state.map(|(_, holds)| !holds).or_else(|| self.at_a_glance(explored)) =>
            {
                Ok(self.answer(holds, None))
            }
            None if !self.is_about_paths() => self.by_sets(explored),
            None => {
                let Conclusion { holds, trail } = decide_on_graph(&self.simplified(explored), space)?;
                self.by_conclusion(holds, trail)
            }
        }
    }

    fn claim(&self) -> Option<Claim> {
        match self.decisive_state() {
            Some((Query::All(parts), _)) if parts.contains(&Query::Ending) => {
                Some(Claim::NoEnding(Query::all(parts.iter().filter(|&part| *part != Query::Ending).cloned())))
            }
            Some((query, _)) => Some(Claim::Never(query.clone())),
            None if self.is_about_paths() || self.response().is_some() => Some(Claim::Temporal(self.problem.clone())),
            None => None,
        }
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        match (finding, self.decisive_state()) {
            (Finding::Proved, Some((_, holds))) => Ok(self.answer(!holds, None)),
            (Finding::Run(path), Some(decisive_state)) if self.problem.wants_trail => {
                self.by_run(path.clone(), decisive_state)
            }
            (Finding::Run(_), Some((_, holds))) => Ok(Answer::bare(holds)),
            (Finding::Late(path), _) if let Some(wait) = self.response() => {
                Ok(self.answer(false, Some(response::explain(self.subject, wait, path)?)))
            }
            (Finding::Temporal(found), _) => self.by_conclusion(found.holds, found.trail.clone()),
            _ => Err(Inconclusive::Replay),
        }
    }

    fn promise(&self) -> String {
        self.stated.map_or(String::new(), |stated| words::brief(&stated.text))
    }
}
