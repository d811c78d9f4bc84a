//! One search with symbolic values after another, each on what is still open.

use std::time::{Duration, Instant};

use super::firings::Firings;
use super::{assumptions, free_choices};
use crate::budget::Budget;
use crate::check::docket::{Docket, Inquirer};
use crate::dataflow::Obstacle;
use crate::engines::{Ruling, Technique, walk};
use crate::explain::undecided;
use crate::net::Net;
use crate::net::knowledge::{Lessons, Precision};
use crate::options::Check;
use crate::properties::further_causes::MAY_BE_MORE;
use crate::report::{Evidence, Verdict};
use crate::symbolic::{Program, Test};
use crate::words;

/// The first round gives way after this, in case it is the exact values that make the model large.
const FIRST_TIME: Duration = Duration::from_secs(1);
/// For more causes of what is known to be violated, and for the times.
const EXTRA_TIME: Duration = Duration::from_millis(1500);
const WALKS: usize = 256;
const MAX_LABELS: usize = 4;

/// What a round is for. Each dead transition needs other tests remembered, so those get rounds of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Checks,
    Firings,
    Both,
}

#[derive(Default)]
pub struct Round {
    /// It had more stores than it was allowed.
    pub is_full: bool,
    pub is_late: bool,
    /// It found a loop that adds tokens, which no more detail about values is likely to rule out.
    pub has_pump: bool,
    pub lessons: Lessons,
}

pub struct Rounds<'r, 'd, I> {
    docket: &'r mut Docket<'d>,
    program: &'r Program<'r>,
    budget: &'r Budget,
    inquire: &'r mut I,
    /// The violated items that may have more causes than they show.
    provisional: Vec<usize>,
    /// With the index of `no-dead-transitions`, while that is being worked out.
    firings: Option<(usize, Firings)>,
    /// What has been spent on rounds that no verdict depended on.
    extra_time: Duration,
    /// That of the latest round that came to an end.
    best: Option<Precision>,
    suspect: Option<(Vec<Test>, Vec<String>)>,
    has_decided: bool,
    is_blocked: bool,
}

impl<'r, 'd: 'r, I: Inquirer> Rounds<'r, 'd, I> {
    pub fn new(docket: &'r mut Docket<'d>, program: &'r Program<'r>, budget: &'r Budget, inquire: &'r mut I) -> Self {
        let dead = docket.items.iter().position(|item| item.is(Check::NoDeadTransitions));
        let firings = dead.filter(|&index| docket.is_open(index)).map(|index| (index, Firings::new(program.model)));
        let (provisional, extra_time, best, suspect, has_decided, is_blocked) = Default::default();
        Self {
            docket,
            program,
            budget,
            inquire,
            provisional,
            firings,
            extra_time,
            best,
            suspect,
            has_decided,
            is_blocked,
        }
    }

    pub fn tests_in_loops(&self) -> impl Iterator<Item = Test> {
        let repeats = self.program.model.repeating();
        self.program.model.transitions.indices().filter(move |&id| repeats[id]).map(Test::Transition)
    }

    pub fn first(&mut self, precision: &Precision) -> Round {
        self.run(precision, Goal::Both, &self.budget.part(FIRST_TIME.min(self.budget.time_left() / 4)))
    }

    /// `None` if it is not worth having.
    pub fn next(&mut self, precision: &Precision, goal: Goal) -> Option<Round> {
        let lacks_times =
            self.program.model.states_time() && self.docket.survey.as_ref().is_some_and(|it| it.times.is_none());
        let wants_more = (goal != Goal::Firings && (lacks_times || !self.provisional.is_empty()))
            || (goal != Goal::Checks && self.firings.as_ref().is_some_and(|(_, firings)| firings.is_open()));
        if self.is_blocked || self.budget.check_time().is_err() {
            return None;
        }
        if self.needs_verdict(goal) {
            return Some(self.run(precision, goal, &self.budget.fraction(2)));
        }
        let (began, left) = (Instant::now(), EXTRA_TIME.checked_sub(self.extra_time).filter(|_| wants_more)?);
        let round = self.run(precision, goal, &self.budget.part(left.min(self.budget.time_left() / 4)));
        self.extra_time += began.elapsed();
        Some(round)
    }

    pub fn free_choices(&mut self, precision: &Precision) {
        let open = Vec::from_iter(self.docket.open());
        let budget = self.budget.fraction(3);
        for (index, ruling) in free_choices::prove(self.docket, self.program, precision, open, &budget, self.inquire) {
            self.record(index, ruling, true);
        }
    }

    /// Single runs, which also get past a step that has too many outcomes to list.
    pub fn tour(&mut self, precision: &Precision, seeks_violations: bool) {
        let (budget, dead) = (&self.budget.fraction(3), self.firings.as_ref().map(|&(index, _)| index));
        if !self.needs_verdict(if seeks_violations { Goal::Both } else { Goal::Firings }) {
            return;
        }
        let precision = &Precision { samples: true, ..precision.clone() };
        let Ok(net) = Net::symbolic(self.docket.interpreter, self.program, precision, budget) else { return };
        if let Some((index, firings)) = self.firings.as_ref().filter(|(_, it)| it.is_open()) {
            // What it has seen fire by then stands.
            let _ = budget.optional(|| firings.tour(net.valued().expect("it is symbolic")));
            if !firings.is_open() {
                let (index, ruling) = (*index, firings.ruling(self.docket.subject(&net, budget)));
                self.docket.rulings[index] = Ruling::unknown(Evidence::default());
                self.record(index, ruling, true);
            }
        }
        let open = Vec::from_iter(self.docket.open().filter(|&index| seeks_violations && dead != Some(index)));
        let budget = &self.budget.part(EXTRA_TIME.min(self.budget.time_left() / 2));
        let subject = self.docket.subject(&net, budget);
        let questions = Vec::from_iter(open.iter().map(|&index| self.docket.items[index].question(subject)));
        let rulings =
            walk::decide(subject, &Vec::from_iter(questions.iter().map(Box::as_ref)), WALKS * net.rules.len());
        for (index, ruling) in open.into_iter().zip(rulings) {
            if let Some(ruling) = ruling.filter(|ruling| ruling.verdict != Verdict::Unknown) {
                self.record(index, ruling, false);
            }
        }
    }

    /// Dead transitions are asked about last, so with `Goal::Both` they would get no time from a long search.
    pub fn last(&mut self, precision: &Precision) {
        let for_firings = self.budget.fraction(if self.needs_verdict(Goal::Checks) { 4 } else { 1 });
        for (goal, budget) in [(Goal::Firings, for_firings), (Goal::Checks, self.budget.clone())] {
            if self.needs_verdict(goal) && !self.is_blocked && budget.check_time().is_ok() {
                // The margin is for the assumptions.
                self.run(precision, goal, &budget.clone().after(budget.time_left().min(EXTRA_TIME * 16) / 16));
            }
        }
    }

    /// A short search for a bug that takes more rounds of a loop. It leaves the reasons for what stays open as they are.
    pub fn hunt(&mut self, precision: &Precision) {
        let is_violated = |ruling: &Ruling| ruling.verdict == Verdict::Violated;
        if self.needs_verdict(Goal::Both) && !self.is_blocked && !self.docket.rulings.iter().any(is_violated) {
            let before = self.docket.rulings.clone();
            self.run(precision, Goal::Both, &self.budget.part(EXTRA_TIME.min(self.budget.time_left() / 2)));
            let open = self.docket.rulings.iter_mut().zip(before).filter(|(now, _)| now.verdict == Verdict::Unknown);
            open.for_each(|(now, before)| *now = before);
        }
    }

    fn needs_verdict(&self, goal: Goal) -> bool {
        let dead = self.firings.as_ref().map(|&(index, _)| index);
        let is_meant = |index| goal == Goal::Both || (goal == Goal::Firings) == (dead == Some(index));
        self.docket.open().any(is_meant)
    }

    fn run(&mut self, precision: &Precision, goal: Goal, budget: &Budget) -> Round {
        let dead = self.firings.as_ref().map(|&(index, _)| index);
        let is_first = self.docket.survey.is_none();
        let is_asked = |&index: &usize| {
            (self.docket.is_open(index) || self.provisional.contains(&index)) && (dead != Some(index) || is_first)
        };
        let asked = Vec::from_iter((0..self.docket.items.len()).filter(is_asked).filter(|_| goal != Goal::Firings));
        let precision = &precision.limited_by(self.docket.tuning);
        let net = match Net::symbolic(self.docket.interpreter, self.program, precision, budget) {
            Ok(net) => net,
            Err(obstacle) => {
                let reason = Ruling::unknown(undecided::obstacle(self.docket.interpreter, &obstacle));
                asked.into_iter().for_each(|index| self.record(index, reason.clone(), false));
                let is_full = matches!(obstacle, Obstacle::TooManyConstraints(_));
                let is_late = matches!(obstacle, Obstacle::Stopped(_));
                self.is_blocked |= !is_full && !is_late;
                let lessons = Lessons { has_met_obstacle: self.is_blocked, ..Lessons::default() };
                return Round { is_full, is_late, has_pump: false, lessons };
            }
        };
        let (subject, knowledge) = (self.docket.subject(&net, budget), net.valued().expect("it is symbolic").knowledge);
        let mut has_pump = false;
        if goal != Goal::Firings && (is_first || !asked.is_empty() || self.program.model.states_time()) {
            let inquiry = self.docket.ask(subject, &asked, false, self.inquire);
            has_pump = inquiry.has_pump;
            let is_settled = !knowledge.is_full() && !knowledge.lessons().wants_more && budget.check_time().is_ok();
            for (&index, ruling) in asked.iter().zip(inquiry.rulings) {
                match &mut self.firings {
                    Some((_, firings))
                        if dead == Some(index) && !(knowledge.is_exact() && ruling.verdict != Verdict::Unknown) =>
                    {
                        firings.first_ruling = Some(ruling);
                    }
                    _ => {
                        self.firings.take_if(|_| dead == Some(index));
                        self.record(index, ruling, is_settled);
                    }
                }
            }
        }
        if let Some((index, firings)) = self.firings.as_mut().filter(|(_, it)| goal != Goal::Checks && it.is_open()) {
            firings.ask(subject, self.docket.options, precision.tracked.is_some());
            let (index, ruling) = (*index, firings.ruling(subject));
            self.docket.rulings[index] = Ruling::unknown(Evidence::default());
            self.record(index, ruling, true);
        }
        let round = Round {
            is_full: knowledge.is_full(),
            is_late: budget.check_time().is_err(),
            has_pump,
            lessons: knowledge.lessons().clone(),
        };
        self.is_blocked |= round.lessons.has_met_obstacle;
        self.suspect = round.lessons.suspect.clone().or(self.suspect.take());
        if self.best.is_none() || !(round.is_full || round.is_late || precision.tracked.is_some()) {
            self.best = Some(precision.clone());
        }
        round
    }

    /// `is_settled` says that the round has seen all the causes that there are.
    fn record(&mut self, index: usize, mut ruling: Ruling, is_settled: bool) {
        let (known, item) = (&self.docket.rulings[index], self.docket.items[index]);
        self.has_decided |= ruling.verdict != Verdict::Unknown;
        if ruling.verdict == Verdict::Violated && (item.is(Check::DeadlockFree) || item.is(Check::CleanFinish)) {
            self.provisional.retain(|&other| other != index);
            self.provisional.extend((!is_settled).then_some(index));
        }
        let has_more_causes = ruling.verdict == known.verdict && ruling.evidence.len() > known.evidence.len();
        if known.verdict == Verdict::Unknown || has_more_causes {
            if ruling.verdict != Verdict::Unknown {
                ruling.method.0.retain(|&technique| technique != Technique::Enumeration);
                ruling.method.0.insert(0, Technique::SymbolicValues);
            } else {
                ruling.method = Technique::Enumeration.into();
            }
            self.docket.rulings[index] = ruling;
        }
    }

    /// Says what is assumed, and what would decide the rest.
    pub fn finish(self) {
        let Self { docket, program, budget, best, suspect, has_decided, provisional, .. } = self;
        let is_unbounded = docket
            .items
            .iter()
            .zip(&docket.rulings)
            .any(|(item, ruling)| item.is(Check::Bounded) && ruling.verdict == Verdict::Violated);
        for ruling in docket.rulings.iter_mut().filter(|ruling| ruling.verdict == Verdict::Unknown) {
            let reason = &mut ruling.evidence[0];
            if let Some(suspect) = suspect.as_ref().filter(|_| reason.message == undecided::no_values().message) {
                describe_suspect(program, suspect, reason);
            }
            if reason.message == undecided::endless().message && !is_unbounded {
                *reason = Evidence::new("tokens can pile up as far as unknown values allow, so the states have no end");
            }
            undecided::ask_for_values(docket.interpreter, reason);
        }
        for index in provisional {
            let last = docket.rulings[index].evidence.last_mut().expect("a ruling has evidence");
            last.notes.retain(|note| note != MAY_BE_MORE);
            last.notes.push(MAY_BE_MORE.into());
        }
        let precision = best.unwrap_or(Precision { samples: true, ..Precision::default() });
        if has_decided && let Ok(net) = Net::symbolic(docket.interpreter, program, &precision, budget) {
            let subject = docket.subject(&net, budget);
            docket.add_remarks(subject, || assumptions::notes(subject.interpreter, program));
        }
    }
}

fn describe_suspect(program: &Program, (tests, case): &(Vec<Test>, Vec<String>), reason: &mut Evidence) {
    if !case.is_empty() {
        reason.notes.push(format!("the case in doubt is that {}", words::list(case, "and")));
    }
    for site in tests.iter().flat_map(|&test| program.sites_of(test)).take(MAX_LABELS) {
        reason.label(&site.expression.span, "no values were found that make this come out as that run needs");
    }
}
