//! Decision diagrams under every order of the variables, against plain enumeration and the definition of CTL.

use std::collections::HashSet;
use std::time::Duration;

use fastrand::Rng;

use super::formulas::{atoms, verdict};
use super::logic::Tree;
use super::naive::Naive;
use super::{budget, check_all, load, load_with, pool, random, seeds};
use gwcheck::internals::ALL_CHECKS;
use gwcheck::internals::modules::budget::Budget;
use gwcheck::internals::modules::check::with_subject;
use gwcheck::internals::modules::dataflow::Sight;
use gwcheck::internals::modules::diagram::{self, QUICK_ORDERS, Rehearsal, Saturation};
use gwcheck::internals::modules::engines::diagrams::{Counts, Diagrams, Race, System, Tally};
use gwcheck::internals::modules::engines::{Board, Census, Engine, Question, Status, Technique, unfold};
use gwcheck::internals::modules::explain::Subject;
use gwcheck::internals::modules::options::{Check, TokenOrder};
use gwcheck::internals::modules::properties::question;
use gwcheck::internals::modules::properties::temporal::TemporalProperty;
use gwcheck::internals::modules::report::Verdict;
use gwcheck::internals::modules::search::Tuning;

const MAX_STATES: u64 = 400;
/// Those with higher numbers are made in the same ways as these, from other random numbers.
const KINDS_OF_ORDER: usize = QUICK_ORDERS + 7;

/// `None` if the model is too large, or its data does not unfold. Otherwise whether its formula holds.
fn compare(random: &mut Rng, text: &str, token_order: TokenOrder, context: &str) -> Option<bool> {
    let model = load(text, token_order);
    let naive = Naive::explore(&model, MAX_STATES as usize)
        .filter(|_| !model.places.is_empty() && !model.transitions.is_empty())?;
    let (names, truths) = atoms(random, &model, &naive);
    let tree = Tree::random(random, names.len(), false, 4);
    let (formula, holds) = (tree.text(&names), !tree.ctl(&naive, &truths)[..naive.starts].contains(&false));
    let enumerated = check_all(&model, Sight::Conditions, Tuning::sequential(), 10 * MAX_STATES);
    // Only the enumeration tells several starts apart.
    let is_left_out = |check| check == Check::Deadline || (check == Check::Reversible && naive.starts > 1);
    let checks = Vec::from_iter(ALL_CHECKS.iter().copied().filter(|&check| !is_left_out(check)));
    let mut expected = Vec::from_iter(checks.iter().map(|check| enumerated.check(check.name()).unwrap().verdict));
    expected.push(verdict(holds));
    let model = load_with(text, &format!("formulas.f = \"{formula}\""), token_order);
    with_subject(&model, Sight::Conditions, Tuning::sequential(), &budget(10 * MAX_STATES), |subject| {
        let subject = subject.ok()?;
        let counts = enumerated_counts(subject)?;
        let unfolding = std::cell::LazyCell::new(|| unfold(subject.explorer).map(Into::into));
        let system = || System::of(subject.net(), || unfolding.clone());
        let mut questions = Vec::from_iter(checks.iter().map(|&check| question(check, subject)));
        questions.push(Box::new(TemporalProperty::of(&model.requirements[0], subject)));
        let mut tried = HashSet::new();
        let (plain, questions) = (system()?, Vec::from_iter(questions.iter().map(Box::as_ref)));
        let numbers = (0..KINDS_OF_ORDER).chain([random.usize(KINDS_OF_ORDER..1000)]);
        for (number, is_reversed) in numbers.flat_map(|number| [(number, false), (number, true)]) {
            let saturation = if random.bool() { Saturation::Eager } else { Saturation::Lazy };
            let collects_eagerly = random.u8(..16) == 0;
            let context = format!("order {number}, reversed {is_reversed}, {saturation:?}, {context}");
            let fix = |race: &mut Race| race.fix(number, is_reversed, saturation, collects_eagerly);
            let mut tally = Tally::new(subject.explorer, system()?);
            fix(&mut tally.race);
            assert_eq!(tally.run(&Budget::unlimited()).as_ref(), Ok(&counts), "{context}");
            // In a small net, many of the orders are the same.
            if tried.insert(
                diagram::order(&plain.events, &plain.starts[0], number)[usize::from(is_reversed)].variables.clone(),
            ) {
                assert_eq!(
                    decide(subject, system()?, &questions, fix),
                    expected,
                    "{checks:?} and {formula}, {context}"
                );
            }
        }
        Some(holds)
    })
}

/// As the diagrams should report them.
fn enumerated_counts(subject: Subject) -> Option<Counts> {
    Some(Counts { technique: Technique::Diagrams, ..Census::take(subject).into_counts(subject).ok()? })
}

fn decide(subject: Subject, system: System, questions: &[&dyn Question], fix: impl Fn(&mut Race)) -> Vec<Verdict> {
    let board = Board::new(questions, subject.net());
    let mut diagrams = Diagrams::new(subject.explorer, &board, || Some(system)).unwrap();
    fix(diagrams.race.as_mut().unwrap());
    while diagrams.resume(Duration::MAX) == Status::Unfinished {}
    let verdict = |index| Some(board.outcome(index)?.ruling(questions[index], subject.budget()).verdict);
    (0..questions.len()).map(|index| verdict(index).unwrap_or(Verdict::Unknown)).collect()
}

fn diagrams_agree(generate: impl Fn(&mut Rng) -> String, quick: u64) {
    let mut tally = [0; 2];
    for seed in seeds(quick) {
        let mut random = Rng::with_seed(seed);
        let (text, token_order) =
            (generate(&mut random), if random.bool() { TokenOrder::Any } else { TokenOrder::Fifo });
        if let Some(holds) = compare(&mut random, &text, token_order, &format!("seed {seed}, {token_order:?}\n{text}"))
        {
            tally[usize::from(holds)] += 1;
        }
    }
    println!("{} nets compared, and the formula holds in {}", tally[0] + tally[1], tally[1]);
    assert!(tally.iter().all(|&count| count >= 5), "{tally:?}");
}

#[test]
fn diagrams_agree_on_plain_nets_with_capacities_inhibitors_and_resets() {
    diagrams_agree(random::net, 500);
}

#[test]
fn diagrams_agree_on_process_models_and_state_machines() {
    diagrams_agree(|random| [random::structured, random::machines, random::wanderers][random.usize(..3)](random), 50);
}

#[test]
fn diagrams_agree_on_workflows_whose_data_unfolds() {
    diagrams_agree(|random| random::workflow(random, &random::ARITHMETIC), 150);
}

#[test]
fn places_that_are_drained_of_many_tokens_are_counted() {
    for seed in seeds(30) {
        let mut random = Rng::with_seed(seed);
        let mut text = format!("<place id='tank' initialMarking='{}'/>", random.u32(1000..4000));
        text += "<place id='a' initialMarking='1'/><place id='b'/>";
        for id in 0..random.u8(1..4) {
            let ([from, to], weight) = ([(); 2].map(|()| ["a", "b"][random.usize(..2)]), random.u8(1..8));
            text += &format!("<transition id='t{id}'/><arc source='tank' target='t{id}' weight='{weight}'/>");
            if random.bool() {
                text += &format!("<arc source='{from}' target='t{id}'/><arc source='t{id}' target='{to}'/>");
            }
        }
        let model = load(&format!("<pnml><net id='n'>{text}</net></pnml>"), TokenOrder::Fifo);
        with_subject(&model, Sight::Conditions, Tuning::sequential(), &Budget::unlimited(), |subject| {
            let subject = subject.unwrap();
            let counts = enumerated_counts(subject).unwrap();
            for (is_reversed, saturation) in
                [false, true].map(|way| [(way, Saturation::Eager), (way, Saturation::Lazy)]).concat()
            {
                let mut tally = Tally::new(subject.explorer, System::of(subject.net(), || None).unwrap());
                tally.race.fix(0, is_reversed, saturation, false);
                assert_eq!(tally.run(&Budget::unlimited()).as_ref(), Ok(&counts), "seed {seed}\n{text}");
            }
        });
    }
}

#[test]
fn a_rehearsal_gives_orders_that_have_each_variable_once() {
    for seed in seeds(20) {
        let model = load(&random::wanderers(&mut Rng::with_seed(seed)), TokenOrder::Fifo);
        with_subject(&model, Sight::Conditions, Tuning::sequential(), &Budget::unlimited(), |subject| {
            let subject = subject.unwrap();
            let system = System::of(subject.net(), || None).unwrap();
            let mut rehearsal =
                Rehearsal::new(&Vec::from_iter(system.starts[0].iter().map(|tokens| 50 * tokens))).unwrap();
            rehearsal.consider(&Vec::from_iter(0..model.places.len()));
            let mut turns = (0..).map(|millis| subject.budget().part(Duration::from_millis(millis)));
            let offer = |turn| {
                rehearsal.improve(&system.events, &turn, &Default::default());
                rehearsal.offer()
            };
            let (mut order, _) = turns.find_map(offer).unwrap();
            order.sort_unstable();
            assert_eq!(order, Vec::from_iter(0..model.places.len()), "seed {seed}");
        });
    }
}

#[test]
fn a_race_that_is_stopped_again_and_again_counts_the_same() {
    let threads = pool(3);
    for seed in seeds(40) {
        let model = load(&random::machines(&mut Rng::with_seed(seed)), TokenOrder::Fifo);
        let compare = |subject: Subject| {
            let counts = enumerated_counts(subject).unwrap();
            let mut tally = Tally::new(subject.explorer, System::of(subject.net(), || None).unwrap());
            let mut turns = (1..).map(|micros| tally.run(&subject.budget().part(Duration::from_micros(20 * micros))));
            assert_eq!(turns.find_map(Result::ok), Some(counts), "seed {seed}");
        };
        threads.install(|| {
            with_subject(&model, Sight::Conditions, Tuning::parallel(), &Budget::unlimited(), |it| compare(it.unwrap()))
        });
    }
}
