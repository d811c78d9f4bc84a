//! Untimed abstraction: decides a timed model on the [net without time](relaxation), where reductions,
//! stubborn sets and proofs apply.
//!
//! That net has every timed run, so what no run of it does, no timed run does: reach a bad state or ending,
//! grow, go on for ever, or break a safety pattern. A violation there counts only if it can be [given times](timing).

mod counters;
mod decisions;
mod patterns;
mod relaxation;
mod timing;

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use self::patterns::Monitor;
use self::relaxation::Relaxation;
use self::timing::Rehearsal;
use super::board::{Board, Outcome};
use super::claim::{Claim, Finding};
use super::derived::{self, Lemma, Retelling, is_safety, negation, rules_by_cause};
use super::method::{Method, Technique};
use super::portfolio::Portfolio;
use super::problem::{Conclusion, Problem, Tail, Trail};
use super::question::Question;
use super::{Engine, Status};
use crate::budget::Budget;
use crate::explain::{Durations, Subject};
use crate::model::{CounterId, Formula, Model, Query};
use crate::net::{Path, RuleId};
use crate::options::Fairness;
use crate::space::Purpose;

/// A run to one transition shows others too, so only this many are looked for at once.
const TRANSITIONS_AT_ONCE: usize = 8;

pub struct Untimed<'a> {
    pub subject: Subject<'a>,
    pub board: &'a Board<'a>,
}

impl Engine for Untimed<'_> {
    fn resume(&mut self, slice: Duration) -> Status {
        let Self { subject, board } = *self;
        if board.is_answered() {
            return Status::Finished;
        }
        // The other half is for giving times to the runs that are found.
        let budget = &subject.budget().part(slice / 2);
        let _ = subject.budget().part(slice).optional(|| {
            let abstraction = Abstraction { subject, board, relaxation: Relaxation::of(subject.interpreter)?, budget };
            abstraction.decide_states();
            abstraction.questions().for_each(|index| _ = abstraction.decide_pattern(index));
            abstraction.questions().for_each(|index| _ = abstraction.decide_firings(index));
            Some(())
        });
        if budget.ran_out() { Status::Unfinished } else { Status::Finished }
    }
}

struct Abstraction<'a> {
    subject: Subject<'a>,
    board: &'a Board<'a>,
    relaxation: Relaxation<'a>,
    budget: &'a Budget,
}

/// What the portfolio has found for a claim about the untimed model.
enum Reply {
    Proved(Method),
    Run(Retelling, Method),
    Open,
}

impl Reply {
    fn proof(&self) -> Option<&Method> {
        if let Self::Proved(method) = self { Some(method) } else { None }
    }
}

/// The claim that no state satisfies the query, in the form that most reductions preserve.
fn never(query: Query) -> Claim {
    match query {
        Query::Ending => Claim::NoEnding(Query::TRUE),
        Query::All(parts) if parts.contains(&Query::Ending) => {
            Claim::NoEnding(Query::conjunction(parts.into_iter().filter(|part| *part != Query::Ending)))
        }
        _ => Claim::Never(query),
    }
}

impl Abstraction<'_> {
    fn questions(&self) -> impl Iterator<Item = usize> {
        self.board.open().filter(|&index| index < self.board.questions.len())
    }

    /// Gives the portfolio two thirds of the time that is left.
    fn ask(&self, model: &Model, claims: Vec<Claim>) -> Option<Vec<Reply>> {
        self.budget.check().ok()?;
        let (subject, budget) = (self.subject, self.budget.part(self.budget.time_left() / 3 * 2));
        derived::with_subject(subject, model, subject.goal.finished.clone(), &budget, |untimed| {
            let lemmas = Vec::from_iter(claims.into_iter().map(Lemma::new));
            let questions = Vec::from_iter(lemmas.iter().map(|lemma| lemma as &dyn Question));
            let board = Board::new(&questions, untimed.net());
            let _ = budget.optional(|| Portfolio::new(untimed.explorer, &board, Purpose::Check).work(Duration::MAX));
            self.board.states.fetch_max(board.states.load(Relaxed), Relaxed);
            let rules = rules_by_cause(subject.net());
            let reply = |Outcome { finding, method }: &Outcome| {
                let method = Method([&[Technique::Untiming], &method.0[..]].concat());
                let path = match finding {
                    _ if finding.is_proof() => return Some(Reply::Proved(method)),
                    Finding::Run(path) | Finding::Temporal(Conclusion { trail: Some(Trail { path, .. }), .. }) => path,
                    _ => return None,
                };
                let counterpart = |cause| rules.get(&self.relaxation.timed_cause(cause)).copied();
                Some(Reply::Run(Retelling::of(subject.net(), untimed, path, counterpart)?, method))
            };
            Some((0..lemmas.len()).map(|index| board.outcome(index).and_then(reply).unwrap_or(Reply::Open)).collect())
        })
    }

    fn unreachable(&self, query: &Query) -> Claim {
        never(self.relaxation.relaxed(query))
    }

    /// A timed run to a state that satisfies the query, along the untimed one if there is one.
    fn run_to(&self, reply: &Reply, query: &Query) -> Option<(Path, Method)> {
        let (Reply::Run(plan, method), net) = (reply, self.subject.net()) else { return None };
        let mut path = Rehearsal::new(self.subject, plan, None).run(|_, counters, _| net.satisfies(counters, query))?;
        path.schedule = Some(net.timed()?.schedule(&path, Some)?);
        self.board.note_fired(path.hops.iter().map(|hop| hop.rule));
        Some((path, method.clone()))
    }

    /// The claims about states, endings and termination, all on one net.
    fn decide_states(&self) -> Option<()> {
        let (board, mut claims, mut asked) = (self.board, Vec::new(), Vec::new());
        let mut ask = |claim: Claim| {
            claims.push(claim);
            claims.len() - 1
        };
        let (mut bad_states, mut finishing) = (Vec::<(Query, usize)>::new(), None);
        for index in self.questions() {
            let claim = board.claim(index);
            let known = claim.bad_state().and_then(|own| bad_states.iter().find(|other| other.0 == own).map(|it| it.1));
            let lemma = match (claim, claim.bad_state()) {
                (Claim::Bounded | Claim::Terminates | Claim::OneSafe(_), _) => ask(claim.clone()),
                (_, Some(query)) => known.unwrap_or_else(|| ask(self.unreachable(&query))),
                (_, None) => continue,
            };
            bad_states.extend(claim.bad_state().map(|query| (query, lemma)));
            asked.push((index, lemma));
            if matches!(claim, Claim::AlwaysEnding(_)) {
                let ways = self.ways_to_end().into_iter().map(|way| Vec::from_iter(way.into_iter().map(&mut ask)));
                finishing = Some((index, lemma, Vec::from_iter(ways), ask(self.unreachable(&Query::NeedsEnvironment))));
            }
        }
        let replies = self.ask(&self.relaxation.model, Some(claims).filter(|claims| !claims.is_empty())?)?;
        for (index, lemma) in asked {
            self.post(index, &replies[lemma]);
        }
        let (index, no_deadlock, ways, no_help) = finishing?;
        let method = replies[no_deadlock].proof()?;
        ways.iter().find(|way| way.iter().all(|&lemma| replies[lemma].proof().is_some()))?;
        // A pass that counts on the environment must say so, which takes a run that shows it.
        if replies[no_help].proof().is_none() && board.durations().needs_environment.is_none() {
            let needs_environment = Some(self.run_to(&replies[no_help], &Query::NeedsEnvironment)?.0);
            board.post_durations(Durations { needs_environment, ..Durations::default() }, Technique::Untiming);
        }
        board.settle(index, Finding::Proved, method.clone());
        Some(())
    }

    /// Lists of claims about the untimed model. If all of one list hold, every timed state can reach an ending.
    fn ways_to_end(&self) -> Vec<Vec<Claim>> {
        let Subject { model, interpreter, .. } = self.subject;
        if !model.repeating().contains(&true) {
            return vec![Vec::new()];
        }
        let mut ways = vec![vec![Claim::Terminates]];
        if self.relaxation.has_free_choices() {
            let with_values = model.places.indices().filter(|&place| interpreter.dataflow.sees(place));
            ways.push(vec![
                Claim::AlwaysEnding(Query::TRUE),
                Claim::OneSafe(with_values.map(CounterId::from).collect()),
            ]);
        }
        ways
    }

    fn post(&self, index: usize, reply: &Reply) -> Option<()> {
        let (board, claim) = (self.board, self.board.claim(index));
        if let Some(method) = reply.proof() {
            let is_decided = claim.is_invariant() || matches!(claim, Claim::Bounded | Claim::Terminates);
            return is_decided.then(|| board.settle(index, Finding::Proved, method.clone()));
        }
        let (path, method) = self.run_to(reply, &claim.bad_state()?).filter(|(path, _)| claim.is_refuted_by(path))?;
        let net = self.subject.net();
        let deadlock = net.satisfies(&net.end_of(&path), &self.subject.goal.deadlock()).then(|| path.clone());
        board.settle(index, Finding::Run(path), method);
        board.post_durations(Durations { deadlock, ..Durations::default() }, Technique::Untiming);
        Some(())
    }

    fn decide_pattern(&self, index: usize) -> Option<()> {
        let (Claim::Temporal(problem), net) = (self.board.claim(index), self.subject.net()) else { return None };
        let (property, monitor) = (&problem.property, Monitor::of(&self.relaxation.model, &problem.property));
        let mut queries = property.formula().into_iter().flat_map(Formula::everything).filter_map(Formula::query);
        let mut replies = match &monitor {
            Some(monitor) => self.ask(&monitor.model, vec![Claim::Never(monitor.bad_state.clone())])?,
            None if is_safety(property) && queries.all(|query| self.relaxation.preserves(query)) => {
                let property = property.with_queries(|query| self.relaxation.relaxed(query));
                let problem = Problem { property, fairness: Fairness::None, wants_trail: true };
                self.ask(&self.relaxation.model, vec![Claim::Temporal(problem)])?
            }
            None => return None,
        };
        let (conclusion, method) = match replies.pop()? {
            Reply::Proved(method) => (Conclusion { holds: true, trail: None }, method),
            // Only a trail that is wanted is held to its formula.
            Reply::Run(plan, method) if problem.wants_trail => {
                let rehearsal = Rehearsal::new(self.subject, &plan, monitor.as_ref().map(|monitor| &monitor.excluded));
                let path = rehearsal.run(|path, counters, is_done| {
                    monitor.as_ref().map_or(is_done, |monitor| monitor.is_violated(net, path, counters))
                })?;
                (
                    Conclusion {
                        holds: false,
                        trail: Some(Trail { path, tail: Tail::Open, shows: negation(property) }),
                    },
                    method,
                )
            }
            _ => return None,
        };
        let finding = Finding::Temporal(conclusion);
        self.board.questions[index].conclude(&finding).ok().map(|_| self.board.settle(index, finding, method))
    }

    /// A transition that never fires without time never does with it. Any other takes a timed run.
    fn decide_firings(&self, index: usize) -> Option<()> {
        let (board, net) = (self.board, self.subject.net());
        let Claim::Fires(groups) = board.claim(index) else { return None };
        let (mut is_dead, mut method) = (net.by_rule(false), Method::from(Technique::Untiming));
        let mut untried = groups.iter().flatten().rev().filter(|&&rule| !board.has_fired(rule));
        let is_enabled = |rule: RuleId| Some(Query::Enabled(net.rules[rule].action()?.transition));
        loop {
            let rules = Vec::from_iter(untried.by_ref().take(TRANSITIONS_AT_ONCE).copied());
            if rules.is_empty() {
                break;
            }
            let claims = rules.iter().map(|&rule| Some(self.unreachable(&is_enabled(rule)?))).collect::<Option<_>>()?;
            for (&rule, reply) in rules.iter().zip(self.ask(&self.relaxation.model, claims)?) {
                if let Reply::Proved(proof) = reply {
                    (is_dead[rule], method) = (true, proof);
                } else if !board.has_fired(rule) {
                    board.note_fired(self.run_to(&reply, &is_enabled(rule)?).map(|_| rule));
                }
            }
        }
        let fires = |rule| (board.has_fired(rule) || is_dead[rule]).then_some(!is_dead[rule]);
        Finding::of_firings(groups, fires).map(|finding| board.settle(index, finding, method))
    }
}
