//! The methods for large timed workflows, each alone and all together, against the explorer that counts ticks.

mod borderline;
mod endings;
mod generators;
mod notation;
mod requirements;
mod trial;

use std::time::{Duration, Instant};

use fastrand::Rng;
use gwcheck::internals::modules::model::{Model, SECOND};
use gwcheck::internals::modules::options::{Fairness, TokenOrder};
use gwcheck::internals::modules::search::Tuning;

use self::generators::{any_workflow, structured_workflow};
use self::trial::{Method, Tally, Trial};
use super::naive::Naive;
use super::{load, pool, seeds, time};

/// Without time many of these models are unbounded, and then the portfolio takes all that it is given.
const TIME_WITHOUT_TIME: Duration = Duration::from_millis(20);
const TIME: Duration = Duration::from_millis(40);
const CUTS: usize = 6;
const MAX_STATES: usize = 1500;
const MAX_STATES_FOR_REQUIREMENTS: usize = 300;

fn order_for(seed: u64) -> TokenOrder {
    if seed.is_multiple_of(7) { TokenOrder::Any } else { TokenOrder::Fifo }
}

/// Most seeds give a structured workflow, and the others any timed net.
pub fn for_each_model(quick: u64, mut test: impl FnMut(&Model, &str)) {
    for seed in seeds(quick) {
        let (random, order) = (&mut Rng::with_seed(seed), order_for(seed));
        let text = if seed % 5 == 0 { time::timed_workflow(random) } else { structured_workflow(random) };
        test(&load(&text, order), &format!("seed {seed}, {order:?}\n{text}"));
    }
}

/// The first workflow that is small enough for the explorer.
fn explored_workflow(random: &mut Rng, seed: u64) -> (String, Model, Naive) {
    loop {
        let text = format!("{}<!-- seed {seed} -->", any_workflow(random));
        let model = load(&text, order_for(seed));
        if let Some(naive) = Naive::with_ticks(&model, SECOND, MAX_STATES) {
            return (text, model, naive);
        }
    }
}

#[test]
fn each_method_alone_and_all_together_agree_with_ticks() {
    let mut tally = Tally::new();
    for seed in seeds(400) {
        let random = &mut Rng::with_seed(seed);
        let (text, model, naive) = explored_workflow(random, seed);
        let fairness = [Fairness::None, Fairness::None, Fairness::Weak, Fairness::Strong][random.usize(..4)];
        let mut requirements = Vec::new();
        if naive.states.len() <= MAX_STATES_FOR_REQUIREMENTS {
            requirements = requirements::one_of_each_kind(random, &model, &naive, fairness);
        }
        let asking = |requirements| Trial::new(&text, (order_for(seed), fairness), Some(&naive), &[], requirements);
        let trial = asking(&requirements);
        for method in [Method::MaxPlus, Method::Slicing, Method::Widening, Method::Zones] {
            trial.alone(method, TIME, &mut tally);
        }
        trial.alone(Method::Untiming, TIME_WITHOUT_TIME, &mut tally);
        trial.judge_endings_and_firings();
        trial.together(TIME, &mut tally);
        // What a requirement looks at is not collapsed, and together they would look at nearly every part.
        let at_most_one = requirements.chunks(1).nth(random.usize(..9)).unwrap_or_default();
        asking(at_most_one).alone(Method::Fragments, TIME, &mut tally);
    }
    println!("{tally:#?}");
    for method in Method::ALL {
        assert_common(&tally, method, &["deadlock-free", "can-finish", "no-dead-transitions", "safe"]);
    }
    assert_common(&tally, Method::MaxPlus, &["deadline", "clean-finish"]);
    assert_common(&tally, Method::Fragments, &["deadline", "clean-finish", "before", "at most", "within"]);
    assert_common(&tally, Method::Slicing, &["deadline", "before", "at most", "leads to", "within", "LTL"]);
    assert_common(&tally, Method::Widening, &["deadline", "within", "invariant"]);
    assert_common(&tally, Method::Untiming, &["before", "at most", "LTL", "invariant"]);
    assert_common(&tally, Method::Zones, &["deadline", "clean-finish", "invariant"]);
    for method in ["MaxPlus", "Fragments", "Slicing", "Widening", "Zones", "Together"] {
        assert!(tally.contains_key(&format!("{method} exact times")), "{method} has no exact times");
    }
}

/// What a method had no time to look for must not count as absent.
#[test]
fn a_method_that_is_cut_short_says_nothing_untrue() {
    let mut tally = Tally::new();
    for seed in seeds(60) {
        let random = &mut Rng::with_seed(seed);
        let (text, _, naive) = explored_workflow(random, seed);
        let trial = Trial::new(&text, (order_for(seed), Fairness::None), Some(&naive), &[], &[]);
        for method in Method::ALL {
            let began = Instant::now();
            trial.alone(method, TIME_WITHOUT_TIME, &mut Tally::new());
            let whole = began.elapsed();
            for _ in 0..CUTS {
                trial.alone(method, whole.mul_f64(random.f64()), &mut tally);
            }
        }
    }
    assert!(tally.keys().any(|key| key.ends_with("Holds")), "{tally:#?}");
}

#[test]
fn zone_search_agrees_with_ticks_on_several_threads() {
    let (mut tally, threads) = (Tally::new(), pool(3));
    for seed in seeds(300) {
        let (text, _, naive) = explored_workflow(&mut Rng::with_seed(seed), seed);
        let mut trial = Trial::new(&text, (order_for(seed), Fairness::None), Some(&naive), &[], &[]);
        trial.tuning = Tuning { page: 1, ..Tuning::parallel() };
        threads.install(|| trial.alone(Method::Zones, Duration::MAX, &mut tally));
    }
    assert_common(&tally, Method::Zones, &["deadlock-free", "can-finish", "no-dead-transitions", "safe", "deadline"]);
}

/// A method that decides nothing would agree with any oracle.
fn assert_common(tally: &Tally, method: Method, kinds: &[&str]) {
    for key in kinds.iter().flat_map(|kind| ["Holds", "Violated"].map(|it| format!("{method:?} {kind} {it}"))) {
        assert!(tally.get(&key) >= Some(&2), "{key} is rare: {tally:#?}");
    }
}
