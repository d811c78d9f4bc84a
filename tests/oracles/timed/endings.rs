//! Verdicts would hide it if the zone search lost one ending or one firing among many, so this asks for each.

use std::collections::BTreeSet;
use std::time::Duration;

use gwcheck::internals::modules::check::with_subject;
use gwcheck::internals::modules::dataflow::Sight;
use gwcheck::internals::modules::engines::{Board, Claim, Engine, Finding, Zones};
use gwcheck::internals::modules::model::{Model, Query};
use gwcheck::internals::modules::search::Tuning;

use crate::budget;
use crate::naive::{Label, Naive};

pub fn assert_same_endings_and_firings(model: &Model, naive: &Naive, context: &str) {
    with_subject(model, Sight::Conditions, Tuning::sequential(), &budget(5000), |subject| {
        let (subject, labels) =
            (subject.unwrap(), BTreeSet::from_iter(naive.edges.iter().flatten().map(|edge| edge.0)));
        let endings = naive.states.iter().filter(|state| subject.interpreter.is_ending(state));
        let markings = BTreeSet::from_iter(endings.map(|state| Vec::from_iter(state.places.iter().map(|it| it.len()))));
        let exactly = |marking: &Vec<u64>| {
            let bounds = model.places.indices().zip(marking).map(|(place, &tokens)| {
                Query::all([Query::holds_at_least(place, tokens), !Query::holds_at_least(place, tokens + 1)])
            });
            Query::all(bounds)
        };
        let ask = |claim: Claim| {
            let board = Board::for_lemma(claim, subject.net());
            Zones { subject, board: &board }.resume(Duration::MAX);
            board
        };
        for marking in &markings {
            assert!(!ask(Claim::NoEnding(exactly(marking))).is_proved(0), "{marking:?} is lost\n{context}");
        }
        let board = ask(Claim::NoEnding(!Query::any(markings.iter().map(exactly))));
        assert!(board.is_open(0) || board.is_proved(0), "an ending is made up\n{context}");
        for (id, action) in subject.net().rules.iter_enumerated().filter_map(|(id, rule)| Some((id, rule.action()?))) {
            if labels.contains(&Label::Step(action)) {
                let verdict = (!board.has_fired(id)).then(|| ask(Claim::Fires(vec![vec![id]])));
                let finding = verdict.as_ref().and_then(|board| Some(&board.outcome(0)?.finding));
                assert!(!matches!(finding, Some(Finding::Dead { .. })), "{action:?} is lost\n{context}");
            } else {
                assert!(!board.has_fired(id), "{action:?} is made up\n{context}");
            }
        }
    });
}
