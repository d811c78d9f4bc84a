//! `no-dead-transitions`: every transition fires in some run, under some binding.

use crate::engines::{Answer, Claim, Decision, Finding, Question, StateSpace};
use crate::explain::{Inconclusive, Subject};
use crate::model::{Family, TransitionId};
use crate::net::RuleId;
use crate::properties::dead_transitions::{HELP, MAX_LABELS, MAY_BE_MORE};
use crate::report::Evidence;
use crate::space::Glance;
use crate::words;

pub struct NoDeadTransitions<'a>(pub Subject<'a>, pub &'a [Family<TransitionId>]);

impl NoDeadTransitions<'_> {
    fn groups(&self) -> Vec<Vec<RuleId>> {
        self.1.iter().map(|family| family.members.iter().map(|&id| self.0.net().beginnings[id]).collect()).collect()
    }
}

impl Question for NoDeadTransitions<'_> {
    fn promise(&self) -> String {
        "every transition fires in some run".into()
    }

    fn claim(&self) -> Option<Claim> {
        Some(Claim::Fires(self.groups()))
    }

    fn refute(&self, space: &dyn StateSpace) -> Result<Finding, Inconclusive> {
        Finding::of_firings(&self.groups(), |rule| space.fires(rule)).ok_or(Inconclusive::Incomplete)
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        let Finding::Dead { groups, may_be_more } = finding else { return Ok(Answer::Holds) };
        let dead = || groups.iter().map(|&group| &self.1[group]);
        let mut evidence = Evidence::new(format!("{} can never fire", words::names(dead().map(|it| it.name.as_str()))));
        evidence.elements = dead().map(|transition| transition.id.clone()).collect();
        for transition in dead().take(MAX_LABELS) {
            let why = if transition.members.is_empty() {
                "no colours that can come to its inputs fit its arcs and its condition"
            } else {
                "the colours that fit its arcs and its condition are never there at the same time"
            };
            evidence.label(&transition.span, why);
        }
        evidence.notes.extend(may_be_more.then(|| MAY_BE_MORE.into()));
        Ok(Answer::violated(evidence.with_help(HELP)))
    }

    fn is_evident(&self, glance: &Glance) -> bool {
        self.groups().iter().all(|group| group.iter().any(|&rule| glance.observations.has_fired(rule)))
    }
}
