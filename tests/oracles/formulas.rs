//! CTL, LTL and the patterns against their plain definitions.

use std::time::Duration;

use fastrand::Rng;

use super::logic::Tree;
use super::naive::Naive;
use super::time::timed_workflow;
use super::{budget, by_enumeration, load, load_with, pool, random, seeds, stating};
use gwcheck::internals::modules::check::{self, with_subject};
use gwcheck::internals::modules::dataflow::{Dataflow, Sight};
use gwcheck::internals::modules::engines::temporal::decide_on_the_fly;
use gwcheck::internals::modules::engines::{
    Board, Brief, Claim, Finding, Outcome, Portfolio, Question, Technique, inquire,
};
use gwcheck::internals::modules::explain::Subject;
use gwcheck::internals::modules::interpreter::Interpreter;
use gwcheck::internals::modules::model::{Goal, Model, PlaceId, Query, SECOND, TransitionId};
use gwcheck::internals::modules::options::{Check, Fairness, TokenOrder};
use gwcheck::internals::modules::properties::temporal::TemporalProperty;
use gwcheck::internals::modules::report::{CheckReport, Verdict};
use gwcheck::internals::modules::search::Tuning;
use gwcheck::internals::modules::space::{Explorer, Purpose};

/// As text, and by state.
pub fn atoms(random: &mut Rng, model: &Model, naive: &Naive) -> (Vec<String>, Vec<Vec<bool>>) {
    let (dataflow, goal) = (Dataflow::of(model, Sight::Conditions), Goal::of(model));
    let interpreter = Interpreter::new(model, &dataflow);
    let atom = |_| {
        let [a, b] = [0; 2].map(|_| PlaceId::new(random.usize(..model.places.len())));
        let (id, name) =
            (TransitionId::new(random.usize(..model.transitions.len())), |place: PlaceId| &model.places[place].id);
        let (text, query) = match random.u8(..9) {
            0 => ("deadlock".into(), goal.deadlock()),
            1 => ("finished".into(), goal.completion()),
            2 => (format!("running({})", model.transitions[id].id), Query::Running(id)),
            3 | 4 => (format!("enabled({})", model.transitions[id].id), Query::Ready(id)),
            5 => (
                format!("tokens({}) + 1 > tokens('{}')", name(a), name(b)),
                Query::AtLeast(vec![(a.into(), 1), (b.into(), -1)], 0),
            ),
            _ => (format!("marked({})", name(a)), Query::marked(a)),
        };
        (text, naive.states.iter().map(|state| interpreter.satisfies(state, &query)).collect::<Vec<_>>())
    };
    (0..3).map(atom).unzip()
}

fn with_formula(text: &str, formula: &str, fairness: Fairness) -> Model {
    load_with(text, &format!("{}formulas.f = \"{formula}\"", stating(fairness)), TokenOrder::Fifo)
}

fn enumerated(model: &Model, tuning: Tuning) -> CheckReport {
    let options = by_enumeration(&[Check::Bounded]);
    check::check(model, &options, Sight::Conditions, tuning, &budget(5000)).checks.remove(1)
}

/// By enumeration as a small model and as a large one, by the portfolio with and without a trail, and on the fly in several orders.
fn verdicts(model: &Model, random: &mut Rng) -> Vec<Verdict> {
    let large = Tuning { small: 0, page: 2, first_look: 5, ..Tuning::parallel() };
    let mut verdicts = vec![enumerated(model, Tuning::sequential()).verdict, enumerated(model, large).verdict];
    with_subject(model, Sight::Conditions, Tuning::sequential(), &budget(5000), |subject| {
        let (subject, requirement) = (subject.unwrap(), &model.requirements[0]);
        let bare = (model.fairness == Fairness::None && !model.states_time())
            .then(|| TemporalProperty::bare(requirement.property.clone(), subject));
        for property in bare.into_iter().chain([TemporalProperty::of(requirement, subject)]) {
            let as_large = Subject { explorer: Explorer { tuning: large, ..subject.explorer }, ..subject };
            let brief =
                Brief { questions: &[&property], purpose: Purpose::Check, reduce: false, wants_all_states: false };
            verdicts.push(inquire(as_large, &brief, Vec::new, |_| ()).rulings[0].verdict);
            let board = Board::new(brief.questions, subject.net());
            Portfolio::new(subject.explorer, &board, Purpose::Check).work(Duration::from_millis(100));
            verdicts.extend(board.outcome(0).map(|outcome| outcome.ruling(&property, subject.budget()).verdict));
            let Some(Claim::Temporal(problem)) = property.claim() else { continue };
            for seed in (0..6).map(|_| random.u64(..)) {
                let conclusion = decide_on_the_fly(&problem, subject.explorer, [(Duration::MAX, seed)]).unwrap();
                let outcome = Outcome { finding: Finding::Temporal(conclusion), method: Technique::OnTheFly.into() };
                verdicts.push(outcome.ruling(&property, subject.budget()).verdict);
            }
        }
    });
    verdicts
}

pub fn verdict(holds: bool) -> Verdict {
    if holds { Verdict::Holds } else { Verdict::Violated }
}

fn formulas_agree(is_linear: bool, quick: u64) {
    let (threads, mut tally) = (pool(2), [0; 2]);
    for seed in seeds(quick) {
        let mut random = Rng::with_seed(seed);
        let has_data = seed % 4 == 0;
        let generators = [random::net, random::machines, random::structured];
        let text = if has_data {
            random::workflow(&mut random, &random::ARITHMETIC)
        } else {
            generators[seed as usize % 4 - 1](&mut random)
        };
        let model = load(&text, TokenOrder::Fifo);
        let naive = Naive::explore(&model, if is_linear { 30 } else { 200 });
        let Some(naive) = naive.filter(|_| !model.places.is_empty() && !model.transitions.is_empty()) else { continue };
        let (names, truths) = atoms(&mut random, &model, &naive);
        for _ in 0..4 {
            let tree = Tree::random(&mut random, names.len(), is_linear, if is_linear { 3 } else { 4 });
            let fairness = [Fairness::None, Fairness::Weak, Fairness::Strong][random.usize(..3)];
            let holds = match is_linear {
                true => tree.ltl(&naive, &truths, fairness),
                false => !tree.ctl(&naive, &truths)[..naive.starts].contains(&false),
            };
            let formula = tree.text(&names);
            let found = threads.install(|| verdicts(&with_formula(&text, &formula, fairness), &mut random));
            assert!(
                found.iter().all(|&found| found == verdict(holds)),
                "{formula}, {fairness:?}: {found:?}, not {holds}\nseed {seed}\n{text}"
            );
            tally[usize::from(holds)] += 1;
        }
    }
    assert!(tally.iter().all(|&count| count > 50), "{tally:?}");
}

#[test]
fn ctl_agrees_with_fixed_points() {
    formulas_agree(false, 300);
}

#[test]
fn ltl_agrees_with_a_tableau_under_every_fairness() {
    formulas_agree(true, 300);
}

#[test]
fn ctl_on_timed_models_agrees_with_ticks() {
    let mut tally = [0; 2];
    for seed in seeds(400) {
        let mut random = Rng::with_seed(seed);
        let text = timed_workflow(&mut random);
        let model = load(&text, TokenOrder::Fifo);
        let Some(naive) = Naive::with_ticks(&model, SECOND / 2, 500) else { continue };
        let decide = |formula: &str| {
            (
                enumerated(&with_formula(&text, formula, Fairness::None), Tuning::sequential()),
                format!("{formula}\nseed {seed}\n{text}"),
            )
        };
        let place = random.usize(1..model.places.len());
        let is_marked = |state: usize| !naive.states[state].places[place].is_empty();
        let other = random.usize(1..model.places.len());
        let leads_on = naive.able_to_reach(|state| !naive.states[state].places[other].is_empty());
        let [from, goal] = [place, other].map(|place| format!("marked({})", model.places[place].id));
        let (found, context) = decide(&format!("EF ({from} & EF {goal})"));
        let is_possible = naive.able_to_reach(|state| is_marked(state) && leads_on[state]);
        assert_eq!(found.verdict, verdict(!is_possible[..naive.starts].contains(&false)), "{context}");
        let (found, context) = decide(&format!("AG ({from} -> EF {goal})"));
        let is_cut_off = (0..leads_on.len()).any(|state| is_marked(state) && !leads_on[state]);
        assert_eq!(found.verdict, verdict(!is_cut_off), "{context}");
        tally[usize::from(is_cut_off)] += 1;
        let (names, _) = atoms(&mut random, &model, &naive);
        let formula = Tree::random(&mut random, names.len(), true, 3).text(&names).replace("X ", "F ");
        let fairness = [Fairness::None, Fairness::Weak, Fairness::Strong][random.usize(..3)];
        let found = verdicts(&with_formula(&text, &formula, fairness), &mut random);
        assert!(
            found.iter().all(|&other| other == found[0] && other != Verdict::Unknown),
            "{formula}: {found:?}\nseed {seed}\n{text}"
        );
    }
    assert!(tally.iter().all(|&count| count > 30), "{tally:?}");
}
