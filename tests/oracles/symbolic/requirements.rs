//! Formulas and patterns, with and without tests of values.

use std::fmt::Write;

use fastrand::Rng;

use super::checks::{agree, timed};
use super::draft::Draft;
use super::survey::{Notes, Survey};
use super::trial::{Doubt, Trial, compare};
use super::vocabulary::{INTEGERS, pick};
use super::workflows::Workflow;
use crate::formulas::{atoms, verdict};
use crate::logic::Tree;
use crate::naive::Naive;
use crate::{load_with, stating};
use gwcheck::internals::modules::interpreter::State;
use gwcheck::internals::modules::model::{Model, SECOND};
use gwcheck::internals::modules::options::{Check, Fairness, TokenOrder};

const FAIRNESS: [Fairness; 3] = [Fairness::None, Fairness::Weak, Fairness::Strong];

type Comparison = (&'static str, fn(&f64, &f64) -> bool);

/// Compares the first token of a place with a number, or with that and the first token of another.
struct ValueTest {
    place: String,
    other: Option<String>,
    comparison: Comparison,
    number: u8,
}

impl ValueTest {
    fn random(random: &mut Rng, place: &str, other: Option<&str>) -> Self {
        let comparisons: [Comparison; 4] = [("<", f64::lt), ("=", f64::eq), ("!=", f64::ne), (">=", f64::ge)];
        Self {
            place: place.into(),
            other: other.map(Into::into),
            comparison: pick(random, &comparisons),
            number: random.u8(..3),
        }
    }

    /// `variable` is what the place's token is called.
    fn text(&self, variable: &str) -> String {
        let other = self.other.as_ref().map_or(String::new(), |other| format!(" + ${other}"));
        format!("${variable} {} {}{other}", self.comparison.0, self.number)
    }

    fn passes(&self, model: &Model, state: &State) -> bool {
        let first = |id: &String| {
            let token = state.places[model.places.position(|place| place.id == *id)?].iter().next()?;
            Some(token.as_number().unwrap_or(f64::NAN))
        };
        let operands = first(&self.place).zip(self.other.as_ref().map_or(Some(0.0), first));
        operands.is_some_and(|(value, other)| self.comparison.1(&value, &(f64::from(self.number) + other)))
    }

    fn by_state(&self, model: &Model, naive: &Naive) -> Vec<bool> {
        naive.states.iter().map(|state| self.passes(model, state)).collect()
    }
}

/// One test of each form.
struct ValueTests {
    on_place: ValueTest,
    between_places: ValueTest,
    on_transition: ValueTest,
    transition: usize,
}

impl ValueTests {
    fn random(random: &mut Rng, draft: &Draft) -> Self {
        let [a, b] = [(); 2].map(|()| &draft.places[random.usize(..draft.places.len())]);
        let transition = random.usize(..draft.transitions.len());
        Self {
            on_place: ValueTest::random(random, a, None),
            between_places: ValueTest::random(random, b, Some(&draft.places[0])),
            on_transition: ValueTest::random(random, &draft.transitions[transition].bound[0].1, None),
            transition,
        }
    }

    fn place_when(&self) -> String {
        format!("{} when {}", self.on_place.place, self.on_place.text("token"))
    }

    fn value(&self) -> String {
        format!("value({})", self.between_places.text(&self.between_places.place))
    }

    /// Settings that use all three, so that the states of the oracle have the values.
    fn patterns(&self) -> String {
        let firing = format!("t{} when {}", self.transition, self.on_transition.text("v"));
        let patterns = [self.place_when(), self.value(), firing].into_iter().enumerate();
        patterns.map(|(index, what)| format!("formulas.never{index} = 'never {what}'\n")).collect()
    }

    /// Whether each of the patterns holds.
    fn truths(&self, model: &Model, naive: &Naive) -> [bool; 3] {
        let mut fires = self.on_transition.by_state(model, naive);
        fires.iter_mut().enumerate().for_each(|(state, fires)| *fires &= naive.begins(state, self.transition));
        [self.on_place.by_state(model, naive), self.between_places.by_state(model, naive), fires]
            .map(|it| !it.contains(&true))
    }
}

/// Each requirement is given by its name, and by whether it holds.
fn decide(text: &str, settings: &str, expected: &[(String, bool)], random: &mut Rng, notes: &mut Notes) {
    let trial = Trial::new(text, settings, TokenOrder::Fifo, &[Check::Bounded], notes).varied(random, notes);
    let report = trial.with_symbols(notes);
    for (name, holds) in expected {
        compare(report.check(name).unwrap(), verdict(*holds), Doubt::IsCounted, notes);
    }
}

fn numbered(kind: &str, truths: impl IntoIterator<Item = bool>) -> Vec<(String, bool)> {
    truths.into_iter().enumerate().map(|(index, holds)| (format!("{kind}{index}"), holds)).collect()
}

#[test]
fn formulas_on_values_agree_with_their_definitions() {
    let survey = Survey::take(120, |random, notes| {
        let (workflow, fairness) = (Workflow::random(random, &INTEGERS, 2), pick(random, &FAIRNESS));
        let (text, tests) = (workflow.draft.text(), ValueTests::random(random, &workflow.draft));
        let mut settings = workflow.with_ranges(random) + &stating(fairness) + &tests.patterns();
        let model = load_with(&text, &settings, TokenOrder::Fifo);
        let Some(naive) = Naive::explore(&model, 200) else { return };
        let (mut names, mut truths) = atoms(random, &model, &naive);
        names.extend([format!("marked({})", tests.place_when()), tests.value()]);
        truths.extend([&tests.on_place, &tests.between_places].map(|test| test.by_state(&model, &naive)));
        let mut expected = numbered("never", tests.truths(&model, &naive));
        for (kind, is_linear, count) in [("ctl", false, 3), ("ltl", true, if naive.states.len() < 80 { 3 } else { 0 })]
        {
            for index in 0..count {
                let tree = Tree::random(random, names.len(), is_linear, if is_linear { 2 } else { 3 });
                let holds = match is_linear {
                    true => tree.ltl(&naive, &truths, fairness),
                    false => !tree.ctl(&naive, &truths)[..naive.starts].contains(&false),
                };
                let _ = writeln!(settings, "formulas.{kind}{index} = \"{}\"", tree.text(&names));
                expected.push((format!("{kind}{index}"), holds));
            }
        }
        decide(&text, &settings, &expected, random, notes);
    });
    survey.assert_both_verdicts(25, &["never", "ctl", "ltl"]);
    survey.assert_unknown_at_most(3);
}

#[test]
fn tests_of_values_in_timed_models_agree_with_ticks() {
    let survey = Survey::take(60, |random, notes| {
        let mut workflow = Workflow::random(random, &INTEGERS, 2);
        workflow.add_times(random);
        let (text, tests) = (workflow.draft.text(), ValueTests::random(random, &workflow.draft));
        let settings = workflow.with_ranges(random) + &tests.patterns();
        let model = load_with(&text, &settings, TokenOrder::Fifo);
        let Some(naive) = Naive::with_ticks(&model, SECOND, 400) else { return };
        decide(&text, &settings, &numbered("never", tests.truths(&model, &naive)), random, notes);
    });
    survey.assert_both_verdicts(25, &["never"]);
    survey.assert_unknown_at_most(3);
}

/// Lines of a settings file.
fn requirements_without_values(random: &mut Rng, model: &Model) -> String {
    let places = model.places.iter().map(|place| place.id.as_str());
    let transitions = Vec::from_iter(model.transitions.iter().map(|transition| transition.id.as_str()));
    let nodes = Vec::from_iter(places.clone().chain(transitions.clone()));
    let [a, b] = [(); 2].map(|()| pick(random, &nodes));
    let (transition, place) = (pick(random, &transitions), pick(random, &Vec::from_iter(places)));
    let names = [format!("marked({place})"), format!("enabled({transition})"), "finished".into(), "deadlock".into()];
    let mut requirements = vec![
        ("before", format!("{a} before {b}")),
        ("leads", format!("{a} leads to {b}")),
        ("count", format!("{transition} at most {} times", random.u8(1..4))),
        ("ctl0", format!("AG ({} -> EF {})", names[0], pick(random, &[&names[1], &names[2]]))),
        ("ctl1", Tree::random(random, names.len(), false, 2).text(&names)),
        ("ltl", Tree::random(random, names.len(), true, 3).text(&names)),
    ];
    requirements
        .extend(model.states_time().then(|| ("within", format!("{a} leads to {b} within PT{}S", random.u8(1..5)))));
    requirements.iter().map(|(name, text)| format!("formulas.{name} = '{text}'\n")).collect()
}

#[test]
fn patterns_and_fairness_agree_with_trying_every_value() {
    let survey = Survey::take(120, |random, notes| {
        let (text, mut settings) = if random.bool() {
            timed(random)
        } else {
            let workflow = Workflow::random(random, &INTEGERS, 3);
            (workflow.draft.text(), workflow.with_ranges(random))
        };
        settings += &requirements_without_values(random, &load_with(&text, &settings, TokenOrder::Fifo));
        settings += &stating(pick(random, &FAIRNESS));
        let trial = Trial::new(&text, &settings, TokenOrder::Fifo, &[Check::Terminates], notes).varied(random, notes);
        agree(&trial, Doubt::IsCounted, notes);
    });
    survey.assert_both_verdicts(4, &["before", "leads", "within", "count", "ctl", "ltl", "terminates"]);
    survey.assert_unknown_at_most(3);
}
