//! The engines for long waits and for leaving time out, alone and with all others, against the explorer that counts ticks.

mod borderline;
mod generator;
mod requirements;
mod trial;

use std::time::Duration;

use fastrand::Rng;
use gwcheck::internals::modules::model::SECOND;
use gwcheck::internals::modules::options::{Fairness, TokenOrder};

use self::generator::{Flavour, workflow};
use self::trial::{Method, Trial, Work};
use super::naive::Naive;
use super::structured::{self, Tally};
use super::{fairness, load, seeds, time};

/// Without time many of these models are unbounded, and then the portfolio takes all that it is given.
const TIME_WITHOUT_TIME: Duration = Duration::from_millis(12);
const TIME: Duration = Duration::from_millis(60);

fn any_workflow(random: &mut Rng) -> String {
    match random.u8(..32) {
        0..12 => workflow(random, Flavour::Reminders),
        12..22 => workflow(random, Flavour::Rework),
        22..26 => workflow(random, Flavour::Polling),
        26 => workflow(random, Flavour::LongPolling),
        27..30 => structured::workflow(random),
        30 => time::timed_workflow(random),
        _ => fairness::spinning_workflow(random),
    }
}

fn any_fairness(random: &mut Rng) -> Fairness {
    [Fairness::None, Fairness::None, Fairness::Weak, Fairness::Strong][random.usize(..4)]
}

/// Lets `work` post on a board with random requirements, and holds all that it posts to the explorer that counts ticks.
pub fn assert_requirements_agree(text: &str, order: TokenOrder, seed: u64, tally: &mut Tally, work: Work) {
    let (model, random) = (load(text, order), &mut Rng::with_seed(seed));
    let Some(naive) = Naive::with_ticks(&model, SECOND, 300) else { return };
    let fairness = any_fairness(random);
    let requirements = requirements::one_of_each_kind(random, &model, &naive, fairness);
    Trial::new(text, (order, fairness), None, &[], &requirements).judge_work("", work, tally);
}

/// Each kind must have been seen in the tally, whatever the method.
pub fn assert_common(tally: &Tally, kinds: &[&str]) {
    println!("{tally:#?}");
    for kind in kinds {
        let count: usize = tally.iter().filter(|(key, _)| key.starts_with(kind)).map(|(_, count)| count).sum();
        assert!(count >= 3, "{kind} is rare: {tally:#?}");
    }
}

#[test]
fn slicing_widening_and_leaving_out_time_agree_with_ticks() {
    let mut tally = Tally::new();
    for seed in seeds(400) {
        let random = &mut Rng::with_seed(seed);
        let (text, order) = (any_workflow(random), if seed % 7 == 0 { TokenOrder::Any } else { TokenOrder::Fifo });
        let (text, model) = (format!("{text}<!-- seed {seed} -->"), load(&text, order));
        let Some(naive) = Naive::with_ticks(&model, SECOND, 250) else { continue };
        let fairness = any_fairness(random);
        let requirements = requirements::one_of_each_kind(random, &model, &naive, fairness);
        let trial = Trial::new(&text, (order, fairness), Some(&naive), &[], &requirements);
        trial.alone(Method::Slicing, TIME, &mut tally);
        trial.alone(Method::Widening, TIME, &mut tally);
        trial.alone(Method::Untiming, TIME_WITHOUT_TIME, &mut tally);
        trial.together(TIME, &mut tally);
        *tally.entry("workflows".into()).or_default() += 1;
    }
    let mut common = vec!["Slicing exact times".to_string(), "Widening exact times".into()];
    let mut both_ways = |method: Method, kinds: &[&str]| {
        common.extend(kinds.iter().flat_map(|kind| ["Holds", "Violated"].map(|it| format!("{method:?} {kind} {it}"))));
    };
    for method in Method::ALL {
        both_ways(method, &["deadlock-free", "can-finish", "no-dead-transitions", "safe", "invariant"]);
    }
    both_ways(Method::Slicing, &["deadline", "before", "at most", "leads to", "within", "LTL"]);
    both_ways(Method::Widening, &["deadline", "within"]);
    both_ways(Method::Untiming, &["before", "at most", "LTL"]);
    common.extend(["slicing off reminders", "leaving out time"].map(|it| format!("Together by {it}")));
    assert_common(&tally, &Vec::from_iter(common.iter().map(String::as_str)));
}
