//! The questions about one model, with the best answer that each has so far. It may take several searches to get them.

use super::caveats;
use super::items::{Item, items};
use crate::budget::Budget;
use crate::diagnostic::Diagnostic;
use crate::engines::{Inquiry, Question, Ruling};
use crate::explain::{Subject, assumptions, stopped, undecided};
use crate::interpreter::Interpreter;
use crate::model::Goal;
use crate::net::Net;
use crate::options::Options;
use crate::report::{CheckReport, Evidence, ModelReport, Verdict};
use crate::search::Tuning;
use crate::space::Explorer;

/// Answers questions, and fills in what it finds out about the model as a whole.
pub trait Inquirer: FnMut(Subject, &[&dyn Question], &mut ModelReport) -> Inquiry {}

impl<F: FnMut(Subject, &[&dyn Question], &mut ModelReport) -> Inquiry> Inquirer for F {}

/// A search in which unknown values are split into cases.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    /// It stops at the first sign of a value that keeps growing.
    Impatient,
    Patient,
    /// After symbolic values, whose reasons for what stays open are the better ones.
    Fallback,
}

#[derive(PartialEq, Eq)]
pub enum Growth {
    Tame,
    /// Something is open, and a value may be the cause.
    Runaway,
}

pub struct Docket<'d> {
    pub interpreter: Interpreter<'d>,
    pub options: &'d Options,
    pub items: Vec<Item<'d>>,
    pub rulings: Vec<Ruling>,
    /// The figures, times and warnings of the search that saw the most.
    pub survey: Option<ModelReport>,
    /// What the verdicts assume, and where they say less than they seem to.
    pub remarks: Vec<Diagnostic>,
    pub goal: &'d Goal,
    pub tuning: Tuning,
    budget: &'d Budget,
}

impl<'d> Docket<'d> {
    pub fn new(
        interpreter: Interpreter<'d>,
        goal: &'d Goal,
        options: &'d Options,
        tuning: Tuning,
        budget: &'d Budget,
    ) -> Self {
        let items = items(interpreter.model, options);
        let rulings = vec![Ruling::unknown(Evidence::default()); items.len()];
        Self { interpreter, options, items, rulings, survey: None, remarks: Vec::new(), goal, tuning, budget }
    }

    pub fn subject<'s>(&self, net: &'s Net<'s>, budget: &'s Budget) -> Subject<'s>
    where
        'd: 's,
    {
        let explorer = Explorer { net, tuning: self.tuning, budget, stubborn_sets: None };
        Subject { model: self.interpreter.model, goal: self.goal, interpreter: self.interpreter, explorer }
    }

    pub fn is_open(&self, index: usize) -> bool {
        self.rulings[index].verdict == Verdict::Unknown
    }

    pub fn open(&self) -> impl Iterator<Item = usize> {
        (0..self.items.len()).filter(|&index| self.is_open(index))
    }

    /// Puts the items with these indices to one search. With `takes_over`, its survey wins a tie.
    pub fn ask(
        &mut self,
        subject: Subject,
        indices: &[usize],
        takes_over: bool,
        inquire: &mut impl Inquirer,
    ) -> Inquiry {
        let questions: Vec<_> = indices.iter().map(|&index| self.items[index].question(subject)).collect();
        let mut survey = ModelReport::default();
        let inquiry = inquire(subject, &Vec::from_iter(questions.iter().map(Box::as_ref)), &mut survey);
        (survey.states, survey.edges, survey.complete) = (inquiry.states, inquiry.edges, inquiry.is_complete);
        survey.diagnostics.extend(subject.net().rounding_warning().cloned());
        let worth = |survey: &ModelReport| (survey.times.is_some(), survey.complete, survey.time_bounds.is_some());
        let wins_tie = |known: &ModelReport| takes_over || (!known.complete && survey.states > known.states);
        if self
            .survey
            .as_ref()
            .is_none_or(|it| worth(&survey) > worth(it) || (worth(&survey) == worth(it) && wins_tie(it)))
        {
            self.survey = Some(survey);
        }
        inquiry
    }

    pub fn by_cases(&mut self, pass: Pass, inquire: &mut impl Inquirer) -> Growth {
        let mut open = Vec::from_iter(self.open());
        open.retain(|&index| !self.items[index].tests_values() && !self.interpreter.model.has_guards());
        let is_first = self.survey.is_none() && pass != Pass::Fallback;
        if !is_first && (open.is_empty() || self.budget.check_time().is_err()) {
            return Growth::Tame;
        }
        let net = match Net::new(self.interpreter, self.budget) {
            Ok(net) => net,
            Err(_) if pass == Pass::Fallback => return Growth::Tame,
            Err(obstacle) => {
                self.rulings.fill(Ruling::unknown(undecided::obstacle(self.interpreter, &obstacle)));
                return Growth::Tame;
            }
        };
        let mut subject = self.subject(&net, self.budget);
        subject.explorer.tuning.is_patient = pass != Pass::Impatient;
        let mut has_decided = is_first;
        for (&index, ruling) in open.iter().zip(self.ask(subject, &open, pass == Pass::Patient, inquire).rulings) {
            has_decided |= ruling.verdict != Verdict::Unknown;
            if pass != Pass::Fallback || ruling.verdict != Verdict::Unknown {
                self.rulings[index] = ruling;
            }
        }
        if has_decided {
            self.add_remarks(subject, || assumptions::notes(subject.interpreter));
        }
        let is_cut_short = self.survey.as_ref().is_some_and(|survey| !survey.complete) && net.suspect().is_some();
        if is_cut_short && self.open().next().is_some() { Growth::Runaway } else { Growth::Tame }
    }

    pub fn add_remarks(&mut self, subject: Subject, assumptions: impl FnOnce() -> Vec<Diagnostic>) {
        let (budget, checks) = (self.budget, self.checks());
        let gave_way = |what, limit| vec![stopped::gave_way(what, budget, limit)];
        let mut remarks =
            budget.required(assumptions).unwrap_or_else(|it| gave_way("the assumptions about values", it));
        let caveats = budget.required(|| caveats::find(subject, &checks, self.options));
        remarks.extend(caveats.unwrap_or_else(|limit| gave_way("the warnings about requirements", limit)));
        remarks.retain(|remark| !self.remarks.contains(remark));
        self.remarks.extend(remarks);
    }

    /// Without their evidence.
    fn checks(&self) -> Vec<CheckReport> {
        let bare = |ruling: &Ruling| Ruling { verdict: ruling.verdict, ..Ruling::unknown(Evidence::default()) };
        self.items
            .iter()
            .zip(&self.rulings)
            .map(|(item, ruling)| item.report(self.interpreter.model, bare(ruling)))
            .collect()
    }

    pub fn write(self, report: &mut ModelReport) {
        let ModelReport { states, edges, complete, times, time_bounds, diagnostics, .. } =
            self.survey.unwrap_or_default();
        (report.states, report.edges, report.complete) = (states, edges, complete);
        (report.times, report.time_bounds) = (times, time_bounds);
        report.diagnostics.extend(diagnostics.into_iter().chain(self.remarks));
        let model = self.interpreter.model;
        report.checks = self.items.iter().zip(self.rulings).map(|(item, ruling)| item.report(model, ruling)).collect();
    }
}
