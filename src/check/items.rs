//! What is asked of a model: its checks and its requirements.

use crate::diagnostic::Severity;
use crate::engines::{Question, Ruling};
use crate::explain::Subject;
use crate::model::{Goal, GoalKind, Model, Query, Requirement};
use crate::options::{Check, Options};
use crate::properties;
use crate::properties::temporal::{TemporalProperty, assumed_fairness};
use crate::report::CheckReport;

fn wanted_checks(model: &Model, options: &Options) -> Vec<(Check, Severity)> {
    use Check::{Bounded, CanFinish, CleanFinish, DeadlockFree, Live, NoDeadTransitions};
    let mut checks = options.checks.clone();
    if checks.is_empty() {
        checks.extend(match Goal::of(model).kind {
            GoalKind::Cyclic => &[DeadlockFree, NoDeadTransitions, Bounded, Live][..],
            _ => &[DeadlockFree, CanFinish, CleanFinish, NoDeadTransitions, Bounded],
        });
        checks.extend(model.deadline.as_ref().map(|_| Check::Deadline));
    }
    checks.extend(&model.added_checks);
    let mut known = hashbrown::HashSet::new();
    checks.retain(|&check| known.insert(check));
    // The given tokens may be one test case, in which some branches are not taken.
    let is_lenient =
        |check| check == NoDeadTransitions && options.checks.is_empty() && !model.added_checks.contains(&check);
    checks
        .into_iter()
        .map(|check| (check, if is_lenient(check) { Severity::Warning } else { Severity::Error }))
        .collect()
}

/// A line of the report, before it has its verdict.
#[derive(Clone, Copy)]
pub enum Item<'m> {
    Check(Check, Severity),
    Requirement(&'m Requirement),
}

impl<'m> Item<'m> {
    pub fn question(self, subject: Subject<'m>) -> Box<dyn Question + 'm> {
        match self {
            Self::Check(check, _) => properties::question(check, subject),
            Self::Requirement(requirement) => Box::new(TemporalProperty::of(requirement, subject)),
        }
    }

    pub fn is(self, wanted: Check) -> bool {
        matches!(self, Self::Check(check, _) if check == wanted)
    }

    pub fn tests_values(self) -> bool {
        matches!(self, Self::Requirement(it) if it.property.has_atom(|atom| matches!(atom, Query::Value(_))))
    }

    pub fn report(self, model: &Model, Ruling { verdict, evidence: mut others, method }: Ruling) -> CheckReport {
        let (name, severity, formula, fairness) = match self {
            Self::Check(check, severity) => {
                (check.name().into(), severity, None, (check == Check::Terminates).then_some(model.fairness))
            }
            Self::Requirement(Requirement { name, text, property, .. }) => {
                (name.clone(), Severity::Error, Some(text.clone()), assumed_fairness(property, model.fairness))
            }
        };
        let (method, evidence) = (method.to_string(), others.remove(0));
        CheckReport { name, formula, verdict, severity, method, fairness, evidence, others }
    }
}

pub fn items<'m>(model: &'m Model, options: &Options) -> Vec<Item<'m>> {
    let checks = wanted_checks(model, options).into_iter().map(|(check, severity)| Item::Check(check, severity));
    checks.chain(model.requirements.iter().map(Item::Requirement)).collect()
}
