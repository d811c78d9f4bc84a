//! Fairness and `within` on timed models, against runs in which time passes tick by tick.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use fastrand::Rng;

use super::fair_loops::{Link, fair_loop};
use super::formulas::{atoms, verdict};
use super::logic::Tree;
use super::naive::{Label, Naive};
use super::time::timed_workflow;
use super::{budget, by_enumeration, load, load_with, seeds, stating};
use gwcheck::internals::modules::check::{self, with_subject};
use gwcheck::internals::modules::dataflow::Sight;
use gwcheck::internals::modules::engines::temporal::{Response, decide_on_the_fly};
use gwcheck::internals::modules::engines::{Claim, Finding, Outcome, Question, Technique};
use gwcheck::internals::modules::interpreter::StepKind;
use gwcheck::internals::modules::model::{Model, PlaceId, SECOND, TransitionId};
use gwcheck::internals::modules::options::{Check, Fairness, TokenOrder};
use gwcheck::internals::modules::properties::temporal::TemporalProperty;
use gwcheck::internals::modules::report::ModelReport;
use gwcheck::internals::modules::search::Tuning;

const MAX_STATES: usize = 400;

/// Small branches that share a flag. They spin on it, poll it and race to set it, in no time or in some.
pub fn spinning_workflow(random: &mut Rng) -> String {
    let property = |name: &str, value: &str| format!("<property name='check.{name}'>{value}</property>");
    let mut text = format!("<workflow>{}{}", property("final", "b0s2"), property("deadline", "PT9S"));
    if random.u8(..6) == 0 {
        text += "<property name='faultManagementPolicy'>continueOnActivityTerminated</property>";
    }
    let zero = "<token><data>0</data></token>";
    let flag = match random.u8(..8) {
        0 => property("values", "0; 1") + zero,
        1 => property("input", "0; 1"),
        _ => zero.into(),
    };
    let _ = writeln!(text, "<place ID='flag'>{flag}</place><place ID='copy'>{zero}</place>");
    let mut id = 0;
    for branch in 0..[2, 2, 2, 3][random.usize(..4)] {
        let tokens = "<token><control>true</control></token>".repeat(if random.u8(..8) == 0 { 2 } else { 1 });
        let _ = write!(text, "<place ID='b{branch}s0'>{tokens}</place>");
        let _ = writeln!(text, "<place ID='b{branch}s1'/><place ID='b{branch}s2'/>");
        let shapes: [&[(u8, u8)]; 5] =
            [&[(0, 2)], &[(0, 1), (1, 1), (1, 2)], &[(0, 1), (1, 0), (1, 2)], &[(0, 0), (0, 2)], &[(0, 0)]];
        for &(from, to) in shapes[[0, 0, 0, 1, 1, 1, 2, 3, 4][random.usize(..9)]] {
            let _ = write!(text, "<transition ID='t{id}'><inputPlace placeID='b{branch}s{from}'/>");
            let _ = write!(text, "<outputPlace placeID='b{branch}s{to}'/>");
            id += 1;
            let goes_back = to <= from;
            let (short, long) = (random.u8(..3), random.u8(2..4));
            let timing = match random.u8(..if goes_back { 24 } else { 14 }) {
                0 | 1 => property("event", ["go", "stop"][random.usize(..2)]),
                2 | 3 => property("after", &format!("PT{short}S")),
                4 => property("when", &format!("{}PT{long}S", ["", "R/"][random.usize(..2)])),
                5..=8 => property("duration", &format!("PT{short}S..PT{long}S")),
                9 => property("duration", &format!("PT{short}S")),
                10 => property("duration", &format!("PT{short}S..")),
                _ => String::new(),
            };
            let has_results = timing.contains("duration") || timing.contains("event");
            let read = "<readPlace placeID='flag' edgeExpression='f'/>";
            text += &match random.u8(..10) {
                0..=5 if from == 1 || goes_back => {
                    format!("{read}<condition>$f = {}</condition>", u8::from(!goes_back))
                }
                0..=3 => "<writePlace placeID='flag' edgeExpression='1'/>".into(),
                4..=6 if has_results => {
                    format!("<writePlace placeID='flag' edgeExpression='r'/>{}", property("result.r", "0; 1"))
                }
                6 => format!("{read}<writePlace placeID='flag' edgeExpression='number($f = 0)'/>"),
                7 => format!("{read}<writePlace placeID='copy' edgeExpression='$f'/>"),
                8 => "<readPlace placeID='copy' edgeExpression='c'/><condition>$c = 1</condition>".into(),
                _ => String::new(),
            };
            let _ = writeln!(text, "{timing}</transition>");
        }
    }
    text + "</workflow>"
}

#[derive(Clone, Copy)]
pub enum Operand {
    Place(PlaceId),
    Transition(TransitionId),
}

impl Operand {
    fn random(random: &mut Rng, model: &Model) -> Self {
        if random.bool() {
            Self::Place(random.usize(1..model.places.len()).into())
        } else {
            Self::Transition(random.usize(..model.transitions.len()).into())
        }
    }

    pub fn name(self, model: &Model) -> &str {
        match self {
            Self::Place(id) => &model.places[id].id,
            Self::Transition(id) => &model.transitions[id].id,
        }
    }

    pub fn is_state(self, naive: &Naive, state: usize) -> bool {
        matches!(self, Self::Place(id) if !naive.states[state].places[id].is_empty())
    }

    pub fn is_step(self, label: Label) -> bool {
        matches!((self, label), (Self::Transition(id), Label::Step(action)) if action.transition == id && action.kind != StepKind::Start)
    }
}

fn all_links(naive: &Naive) -> Vec<Link> {
    let of_state = |state: usize| {
        naive.arrows[state].iter().map(move |&arrow| Link { from: state, to: arrow.target, state, arrow })
    };
    (0..naive.states.len()).flat_map(of_state).collect()
}

/// The part of the runs in which a cause waits for its effect.
pub struct Waits {
    pub links: Vec<Link>,
    /// The most ticks that one takes, or some number above `MAX_TICKS`.
    pub longest: usize,
}

impl Waits {
    pub const MAX_TICKS: usize = 6;

    pub fn of(naive: &Naive, cause: Operand, effect: Operand) -> Self {
        let goes_on = |link: &Link| !effect.is_step(link.arrow.label) && !effect.is_state(naive, link.to);
        let mut links = all_links(naive);
        links.retain(goes_on);
        let states =
            (0..naive.states.len()).filter(|&state| cause.is_state(naive, state) && !effect.is_state(naive, state));
        let steps = links.iter().filter(|link| cause.is_step(link.arrow.label)).map(|link| link.to);
        let mut pending: Vec<(usize, usize)> = states.chain(steps).map(|state| (state, 0)).collect();
        let mut known = BTreeSet::new();
        while let Some((state, ticks)) = pending.pop() {
            if ticks <= Self::MAX_TICKS && known.insert((state, ticks)) {
                let own = &links[links.partition_point(|link| link.from < state)..];
                for link in own.iter().take_while(|link| link.from == state) {
                    pending.push((link.to, ticks + usize::from(link.arrow.label == Label::Tick)));
                }
            }
        }
        // A longer wait is late anyway, but its loops still matter.
        let mut waiting: BTreeSet<usize> = known.iter().map(|&(state, _)| state).collect();
        let mut size = 0;
        while size < waiting.len() {
            size = waiting.len();
            for link in &links {
                if waiting.contains(&link.from) {
                    waiting.insert(link.to);
                }
            }
        }
        links.retain(|link| waiting.contains(&link.from));
        Self { links, longest: known.iter().map(|&(_, ticks)| ticks).max().unwrap_or(0) }
    }
}

/// How often each kind of run decided a verdict.
#[derive(Debug, Default)]
struct Tally(BTreeMap<&'static str, u64>);

impl Tally {
    fn count(&mut self, kind: &'static str, has_occurred: bool) {
        *self.0.entry(kind).or_default() += u64::from(has_occurred);
    }

    fn count_loop(&mut self, naive: &Naive, links: &[Link]) {
        let has = |is_wanted: &dyn Fn(Label) -> bool| links.iter().any(|link| is_wanted(link.arrow.label));
        let (takes_time, state) = (has(&|label| label == Label::Tick), &naive.states[links[0].state]);
        let is_instant = !takes_time && !has(&|label| label == Label::Rest);
        let never_ends = |&id: &TransitionId| !has(&|label| Operand::Transition(id).is_step(label));
        let is_due = |link: &Link| naive.arrows[link.state].iter().any(|arrow| arrow.ends_a_delay);
        self.count("a fair loop takes time", takes_time);
        self.count("a fair loop stops an operation", is_instant && state.running.keys().any(never_ends));
        self.count("a fair loop holds a timer that is due", is_instant && links.iter().any(is_due));
    }
}

/// `terminates` first. The LTL formulas are also decided on the fly.
fn decide(text: &str, fairness: Fairness, formulas: &[String], tuning: Tuning) -> (ModelReport, bool) {
    let mut settings = stating(fairness);
    for (index, formula) in formulas.iter().enumerate() {
        let _ = writeln!(settings, "formulas.f{index} = \"{formula}\"");
    }
    let model = load_with(text, &settings, TokenOrder::Fifo);
    let options = by_enumeration(&[Check::Terminates]);
    let report = check::check(&model, &options, Sight::Conditions, tuning, &budget(20_000));
    let agrees = with_subject(&model, Sight::Conditions, tuning, &budget(20_000), |subject| {
        let subject = subject.unwrap();
        model.requirements.iter().zip(&report.checks[1..]).all(|(requirement, check)| {
            let demand = TemporalProperty::of(requirement, subject);
            let Some(Claim::Temporal(problem)) = demand.claim() else { return true };
            if Response::of(&problem.property).is_some() {
                return true;
            }
            let finding = Finding::Temporal(
                decide_on_the_fly(&problem, subject.explorer, [(std::time::Duration::MAX, 0)]).unwrap(),
            );
            Outcome { finding, method: Technique::OnTheFly.into() }.ruling(&demand, subject.budget()).verdict
                == check.verdict
        })
    });
    (report, agrees)
}

/// The first net from this seed that has few enough states.
fn small_net(seed: u64, random: &mut Rng) -> (String, Model, Naive) {
    loop {
        let text = if seed.is_multiple_of(4) { timed_workflow(random) } else { spinning_workflow(random) };
        let model = load(&text, TokenOrder::Fifo);
        if let Some(naive) = Naive::with_ticks(&model, SECOND, MAX_STATES) {
            return (text, model, naive);
        }
    }
}

#[test]
fn fairness_and_response_times_agree_with_ticks() {
    let (seeds, mut tally) = (seeds(120), Tally::default());
    for seed in seeds.clone() {
        let mut random = Rng::with_seed(seed);
        let (text, model, naive) = small_net(seed, &mut random);
        // Half ticks must show nothing that whole ones miss.
        let finer = if seed % 8 == 1 { Naive::with_ticks(&model, SECOND / 2, 2 * MAX_STATES) } else { None };
        let (naive, ticks_per_second) = finer.map_or((naive, 1), |finer| (finer, 2));
        let (names, truths) = atoms(&mut random, &model, &naive);
        let tree = std::iter::repeat_with(|| Tree::random(&mut random, names.len(), true, 2))
            .find(|tree| !tree.text(&names).contains("X "))
            .unwrap();
        let pairs = [0; 3].map(|_| [0; 2].map(|_| Operand::random(&mut random, &model)));
        let waits = pairs.map(|[cause, effect]| Waits::of(&naive, cause, effect));
        let patterns = pairs.map(|[cause, effect]| format!("{} leads to {}", cause.name(&model), effect.name(&model)));
        let links = all_links(&naive);
        let has_step = |links: &[Link]| links.iter().any(|link| matches!(link.arrow.label, Label::Step(_)));
        let mut weaker: Vec<bool> = Vec::new();
        for fairness in [Fairness::None, Fairness::Weak, Fairness::Strong] {
            let mut loops = vec![fair_loop(&naive, fairness, &links, &has_step)];
            loops.extend(waits.iter().map(|waits| fair_loop(&naive, fairness, &waits.links, &|_| true)));
            let mut expected: Vec<bool> = loops.iter().map(Option::is_none).collect();
            expected.push(tree.ltl(&naive, &truths, fairness));
            let mut formulas = [&patterns[..], &[tree.text(&names)]].concat();
            if fairness != Fairness::None {
                loops.iter().flatten().for_each(|links| tally.count_loop(&naive, links));
                let kind = if fairness == Fairness::Weak { "weak fairness matters" } else { "strong fairness matters" };
                tally.count(kind, weaker != expected);
            }
            weaker = expected.clone();
            // `within` does not depend on the fairness that is asked for, so each is tried under one.
            let index =
                [Fairness::None, Fairness::Weak, Fairness::Strong].iter().position(|&own| own == fairness).unwrap();
            let seconds = random.usize(..Waits::MAX_TICKS / ticks_per_second);
            let is_late = waits[index].longest > seconds * ticks_per_second;
            let endless = |fairness| fair_loop(&naive, fairness, &waits[index].links, &|_| true);
            let stuck = endless(Fairness::Strong);
            formulas.push(format!("{} within PT{seconds}S", patterns[index]));
            expected.push(!is_late && stuck.is_none());
            tally.count("an effect comes late", is_late);
            tally
                .count("only a stopped clock keeps an effect away", !is_late && stuck.as_deref().is_some_and(has_step));
            tally.count(
                "an instant loop is left in time",
                !is_late && stuck.is_none() && endless(Fairness::None).is_some(),
            );

            let tuning = Tuning { small: if random.bool() { 0 } else { 20_000 }, ..Tuning::sequential() };
            let (report, agrees_on_the_fly) = decide(&text, fairness, &formulas, tuning);
            assert_eq!(report.checks.len(), expected.len());
            for (check, &holds) in report.checks.iter().zip(&expected) {
                let (formula, message) = (check.formula.as_ref().unwrap_or(&check.name), &check.evidence.message);
                assert_eq!(check.verdict, verdict(holds), "{formula}, {fairness:?}: {message}\nseed {seed}\n{text}");
            }
            assert!(agrees_on_the_fly, "{formulas:?}, {fairness:?}\nseed {seed}\n{text}");
        }
    }
    println!("{tally:#?}");
    let least = (seeds.end - seeds.start).div_ceil(200);
    assert!(tally.0.len() == 8 && tally.0.values().all(|&count| count >= least), "{tally:#?}");
}
