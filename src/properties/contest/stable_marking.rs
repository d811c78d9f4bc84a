//! The opposite of the contest's stable marking, which asks for a place whose count never changes.

use std::collections::BTreeMap;

use crate::engines::{Answer, Claim, Decision, Explored, Finding, Question, StateSpace};
use crate::explain::{Inconclusive, Subject};
use crate::model::{PlaceId, Query};
use crate::net::RuleId;
use crate::net::packed::{Observations, Watch};
use crate::space::Glance;

pub struct EveryPlaceChanges {
    /// By place: the rules that add to it or take from it.
    changers: Vec<Vec<RuleId>>,
    /// What a computed rule does to a count is only known by looking, for these states.
    differing: BTreeMap<PlaceId, Query>,
}

impl EveryPlaceChanges {
    pub fn new(subject: Subject) -> Self {
        let (net, places) = (subject.net(), subject.model.places.len());
        let (mut changers, mut differing) = (vec![Vec::new(); places], BTreeMap::new());
        for (id, rule) in net.rules.iter().enumerate() {
            rule.changes.iter().filter(|change| change.0 < places).for_each(|change| changers[change.0].push(id));
            for &place in rule.writes().iter().filter(|&&counter| counter < places) {
                let tokens = net.starts[0][place];
                let (fewer, more) = (!Query::holds_at_least(place, tokens), Query::holds_at_least(place, tokens + 1));
                differing.insert(place, Query::any([fewer, more]));
            }
        }
        Self { changers, differing }
    }

    fn is_shown_by(&self, observations: &Observations, has_seen: impl Fn(&Query) -> bool) -> bool {
        self.changers.iter().enumerate().all(|(place, rules)| {
            rules.iter().any(|&rule| observations.fired[rule]) || self.differing.get(&place).is_some_and(&has_seen)
        })
    }
}

impl Question for EveryPlaceChanges {
    fn promise(&self) -> String {
        "every place changes in some run".into()
    }

    fn claim(&self) -> Option<Claim> {
        self.differing.is_empty().then(|| Claim::Fires(self.changers.clone()))
    }

    fn refute(&self, space: &dyn StateSpace) -> Result<Finding, Inconclusive> {
        Finding::of_firings(&self.changers, |rule| space.fires(rule)).ok_or(Inconclusive::Incomplete)
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        Ok(Answer::bare(matches!(finding, Finding::Proved)))
    }

    fn examine(&self, Explored { space, .. }: &Explored) -> Decision {
        let holds = self.is_shown_by(&space.observations, |query| space.sightings(query).count > 0);
        if holds || space.is_complete() { Ok(Answer::bare(holds)) } else { Err(Inconclusive::Incomplete) }
    }

    fn watches(&self) -> Vec<Watch> {
        self.differing.values().cloned().map(Watch::first).collect()
    }

    fn is_evident(&self, glance: &Glance) -> bool {
        self.is_shown_by(&glance.observations, |query| glance.has_seen(query))
    }
}
