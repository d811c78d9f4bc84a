//! The two abstractions of values, against the values themselves.

use fastrand::Rng;

use super::random::{self, Dialect};
use super::{check_all, load, seeds, verdicts};
use gwcheck::internals::modules::dataflow::Sight;
use gwcheck::internals::modules::options::TokenOrder;
use gwcheck::internals::modules::report::ModelReport;
use gwcheck::internals::modules::search::Tuning;

const MAX_STATES: u64 = 3000;

/// A value that is dropped or merged may keep a run from returning to exactly its first state.
fn assert_same_verdicts(a: &ModelReport, b: &ModelReport, context: &str) {
    let comparable = |report| verdicts(report).into_iter().filter(|(name, _)| name != "reversible").collect::<Vec<_>>();
    assert_eq!(comparable(a), comparable(b), "{context}");
}

#[test]
fn dropping_unseen_values_changes_no_verdict() {
    let mut smaller = 0;
    for seed in seeds(500) {
        let mut random = Rng::with_seed(seed);
        let text = random::workflow(&mut random, &random::ARITHMETIC);
        let model = load(&text, if random.bool() { TokenOrder::Any } else { TokenOrder::Fifo });
        let [dropped, kept] = [Sight::Conditions, Sight::Everything]
            .map(|sight| check_all(&model, sight, Tuning::sequential(), MAX_STATES / 4));
        if kept.complete {
            assert_same_verdicts(&dropped, &kept, &format!("seed {seed}\n{text}"));
            smaller += u64::from(dropped.states < kept.states);
        }
    }
    assert!(smaller > 50);
}

fn cases_agree_with_a_domain(by_cases: &Dialect, domain: &'static [&'static str]) {
    let mut decided = 0;
    for seed in seeds(500) {
        let texts = [by_cases, &Dialect { results: domain, input: domain[0], ..*by_cases }]
            .map(|dialect| random::workflow(&mut Rng::with_seed(seed), dialect));
        let [cases, all] = texts
            .each_ref()
            .map(|text| check_all(&load(text, TokenOrder::Fifo), Sight::Conditions, Tuning::sequential(), MAX_STATES));
        if all.complete {
            assert_same_verdicts(&cases, &all, &format!("seed {seed}\n{}", texts[0]));
            decided += u64::from(cases.states < all.states);
        }
    }
    assert!(decided > 20, "{decided}");
}

#[test]
fn cases_for_numbers_give_the_verdicts_of_trying_every_number() {
    let dialect = Dialect {
        tokens: &["<data>1</data>", "<data>3</data>"],
        conditions: &[
            "$A &lt; 1",
            "$A >= 1",
            "$A > $limit",
            "$B = $limit",
            "3 &lt;= $A or $B = 1",
            "not($A != 3)",
            "$A &lt; $limit + 1",
        ],
        expressions: &["$A", "$B", "2"],
        results: &[""],
        input: "",
    };
    cases_agree_with_a_domain(&dialect, &["-1..5; 0.5; 1.5; 2.5; 3.5"]);
}

#[test]
fn cases_for_words_give_the_verdicts_of_trying_every_word() {
    let dialect = Dialect {
        tokens: &["<data>ok</data>", "<data>other</data>"],
        conditions: &["$A = 'ok'", "$A != 'ok'", "$A = 'other' or $B = 'no'", "'no' != $B", "$A = ''"],
        expressions: &["$A", "$B", "'no'"],
        results: &[""],
        input: "",
    };
    cases_agree_with_a_domain(&dialect, &["'ok'; 'no'; 'other'; ''; 'x'; 'y'"]);
}

#[test]
fn cases_for_fields_give_the_verdicts_of_trying_every_payload() {
    let dialect = Dialect {
        tokens: &["<data><o t='a'><n>1</n></o></data>"],
        conditions: &["$A/n &lt; 1", "$A/n >= 1 and $A/@t = 'a'", "$B/@t != 'a'", "$A/n = 1"],
        expressions: &["$A", "$B"],
        results: &[""],
        input: "",
    };
    let payloads =
        ["a", "b", "c"].iter().flat_map(|tier| (-1..3).map(move |n| format!("\"<o t='{tier}'><n>{n}</n></o>\"")));
    let list = payloads.collect::<Vec<_>>().join(", ");
    let mut decided = 0;
    for seed in seeds(500) {
        let text = random::workflow(&mut Rng::with_seed(seed), &dialect);
        let model = load(&text, TokenOrder::Fifo);
        let operations = model.transitions.iter().filter(|transition| !transition.results.is_empty());
        let mut settings: String =
            operations.map(|transition| format!("transition.{}.result.r = [{list}]\n", transition.id)).collect();
        if text.contains("'given'") {
            settings += &format!("place.given.input = [{list}]\n");
        }
        let stated = super::load_with(&text, &settings, TokenOrder::Fifo);
        let [cases, all] =
            [model, stated].map(|model| check_all(&model, Sight::Conditions, Tuning::sequential(), MAX_STATES));
        if all.complete {
            assert_same_verdicts(&cases, &all, &format!("seed {seed}\n{text}"));
            decided += u64::from(cases.states < all.states);
        }
    }
    assert!(decided > 20, "{decided}");
}
