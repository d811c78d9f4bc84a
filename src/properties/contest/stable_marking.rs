//! The opposite of the contest's stable marking, which asks for a place whose count never changes.

use std::collections::BTreeMap;

use crate::engines::{Answer, Claim, Decision, Explored, Finding, Question, StateSpace};
use crate::explain::{Inconclusive, Subject};
use crate::model::{ByPlace, PlaceId, Query};
use crate::net::packed::{Observations, Watch};
use crate::net::{Counter, CounterId, RuleId};
use crate::space::Glance;

pub struct EveryPlaceChanges {
    /// The rules that change the count of each place. In a coloured net, that is over all its colours.
    changers: ByPlace<Vec<RuleId>>,
    /// What a computed rule does to a count is only known by looking, for these states.
    differing: BTreeMap<PlaceId, Query>,
}

impl EveryPlaceChanges {
    pub fn new(subject: Subject) -> Self {
        let net = subject.net();
        let (mut stated, mut changers): (ByPlace<PlaceId>, _) =
            (subject.model.places.indices().collect(), subject.model.by_place(Vec::new()));
        if let Some(colouring) = &subject.model.colouring {
            changers = colouring.places.iter().map(|_| Vec::new()).collect();
            for (family, place) in colouring.places.iter().zip(changers.indices()) {
                family.members.iter().for_each(|&member| stated[member] = place);
            }
        }
        let place_of = |counter: CounterId| {
            if let Counter::Tokens(place) = net.counters[counter] { Some(stated[place]) } else { None }
        };
        let mut differing = BTreeMap::new();
        for (id, rule) in net.rules.iter_enumerated() {
            let mut sums = BTreeMap::<PlaceId, i128>::new();
            for (place, change) in rule.changes.iter().filter_map(|change| Some((place_of(change.0)?, change.1))) {
                *sums.entry(place).or_default() += i128::from(change);
            }
            sums.into_iter().filter(|sum| sum.1 != 0).for_each(|(place, _)| changers[place].push(id));
            for place in rule.writes().iter().copied().filter_map(place_of) {
                let tokens = net.starts[0][CounterId::from(place)];
                let (fewer, more) = (!Query::holds_at_least(place, tokens), Query::holds_at_least(place, tokens + 1));
                differing.insert(place, Query::any([fewer, more]));
            }
        }
        Self { changers, differing }
    }

    fn is_shown_by(&self, observations: &Observations, has_seen: impl Fn(&Query) -> bool) -> bool {
        self.changers.iter_enumerated().all(|(place, rules)| {
            rules.iter().any(|&rule| observations.has_fired(rule)) || self.differing.get(&place).is_some_and(&has_seen)
        })
    }
}

impl Question for EveryPlaceChanges {
    fn promise(&self) -> String {
        "every place changes in some run".into()
    }

    fn claim(&self) -> Option<Claim> {
        self.differing.is_empty().then(|| Claim::Fires(self.changers.raw.clone()))
    }

    fn refute(&self, space: &dyn StateSpace) -> Result<Finding, Inconclusive> {
        Finding::of_firings(&self.changers.raw, |rule| space.fires(rule)).ok_or(Inconclusive::Incomplete)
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
