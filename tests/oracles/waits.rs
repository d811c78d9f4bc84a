//! Workflows that wait, remind, poll and go back, and the test that a timed engine must pass on their requirements.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use gwcheck::internals::modules::check::with_subject;
use gwcheck::internals::modules::dataflow::Sight;
use gwcheck::internals::modules::engines::{Board, Question};
use gwcheck::internals::modules::explain::Subject;
use gwcheck::internals::modules::interpreter::StepKind;
use gwcheck::internals::modules::model::{Model, PlaceId, SECOND};
use gwcheck::internals::modules::options::{Check, Fairness, TokenOrder};
use gwcheck::internals::modules::properties::question;
use gwcheck::internals::modules::properties::temporal::TemporalProperty;
use gwcheck::internals::modules::report::Verdict;
use gwcheck::internals::modules::search::Tuning;

use super::fair_loops::fair_loop;
use super::fairness::{Operand, Waits};
use super::formulas::{atoms, verdict};
use super::logic::Tree;
use super::naive::{Label, Naive};
use super::structured::Tally;
use super::{budget, load_with, stating};

pub const TOKEN: &str = "<token><control>true</control></token>";

pub fn property(name: &str, value: &str) -> String {
    format!("<property name='check.{name}'>{value}</property>")
}

fn arc(kind: &str, place: usize) -> String {
    format!("<{kind}Place placeID='p{place}'/>")
}

fn named(kind: &str, place: usize, expression: &str) -> String {
    format!("<{kind}Place placeID='p{place}' edgeExpression='{expression}'/>")
}

/// How likely each kind of part is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    Reminders,
    Polling,
    Rework,
}

const START: usize = 0;
const END: usize = 1;
/// Holds a number, which is 0 at first.
const FLAG: usize = 2;

struct Builder<'r> {
    random: &'r mut Rng,
    flavour: Flavour,
    /// The attributes and the content of each.
    places: Vec<(&'static str, String)>,
    transitions: Vec<String>,
    /// Where a token can stay for a while.
    waits: Vec<usize>,
}

impl Builder<'_> {
    fn place(&mut self) -> usize {
        self.places.push(("", String::new()));
        self.places.len() - 1
    }

    fn add(&mut self, inputs: &[usize], outputs: &[usize], rest: &str) {
        let arcs = inputs.iter().map(|&place| arc("input", place));
        self.transitions.push(arcs.chain(outputs.iter().map(|&place| arc("output", place))).collect::<String>() + rest);
    }

    fn duration(&mut self) -> String {
        let least = self.random.u8(..2);
        match self.random.u8(..20) {
            0 => property("duration", &format!("PT{least}S..")),
            _ => property("duration", &format!("PT{least}S..PT{}S", least + self.random.u8(..3))),
        }
    }

    fn period(&mut self) -> String {
        let seconds = [1, 1, 2, 3][self.random.usize(..4)];
        match self.random.u8(..24) {
            0 => property("after", "PT0S"),
            1 => property("when", &format!("PT{seconds}S")),
            2..8 => property("when", &format!("R/PT{seconds}S")),
            _ => property("after", &format!("PT{seconds}S")),
        }
    }

    fn timeout(&mut self) -> String {
        property("after", &format!("PT{}S", self.random.u8(2..if self.flavour == Flavour::Polling { 10 } else { 6 })))
    }

    fn event(&mut self) -> String {
        let name = if self.random.u8(..4) == 0 { 0 } else { self.transitions.len() };
        property("event", &format!("e{name}"))
    }

    fn any_trigger(&mut self) -> String {
        match self.random.u8(..8) {
            0..3 => self.event(),
            3 | 4 => self.period(),
            5 => property("signal", "go"),
            _ => String::new(),
        }
    }

    fn flag_is(value: u8) -> String {
        format!("{}<condition>$f = {value}</condition>", named("read", FLAG, "f"))
    }

    fn stage(&mut self, from: usize, to: usize) {
        let kinds: &[u8] = match self.flavour {
            Flavour::Reminders => &[0, 1, 1, 1, 1, 2, 3, 5],
            Flavour::Polling => &[0, 1, 2, 4, 4, 4, 5],
            Flavour::Rework => &[0, 1, 2, 3, 3, 5, 6, 6, 6],
        };
        self.waits.push(from);
        match kinds[self.random.usize(..kinds.len())] {
            0 => {
                let duration = self.duration();
                self.add(&[from], &[to], &duration);
            }
            1 => {
                let (event, timeout, more) = (self.event(), self.timeout(), self.duration());
                self.add(&[from], &[to], &event);
                match self.random.u8(..8) {
                    0 => {}
                    1 | 2 => self.add(&[from], &[to], &(timeout + &more)),
                    _ => self.add(&[from], &[to], &timeout),
                }
            }
            2 => {
                let effect = if self.random.bool() { property("sends", "go") } else { named("write", FLAG, "1") };
                let timeout = self.timeout();
                self.add(&[from], &[to], &(timeout + &effect));
            }
            3 => self.attempt(from, to, from, ""),
            4 => self.poll(from, to),
            5 => {
                let timeout = self.timeout();
                let awaited = if self.random.bool() { property("signal", "go") } else { Self::flag_is(1) };
                self.add(&[from], &[to], &awaited);
                if self.random.u8(..3) > 0 {
                    self.add(&[from], &[to], &timeout);
                }
            }
            _ => {
                let (done, duration) = (self.place(), self.duration());
                self.add(&[from], &[done], &duration);
                let is_alike = self.random.bool();
                for target in [from, to] {
                    let trigger = if is_alike { self.event() } else { self.any_trigger() };
                    self.add(&[done], &[target], &trigger);
                }
            }
        }
    }

    /// An operation whose result leads on, or back.
    fn attempt(&mut self, from: usize, to: usize, back: usize, on_success: &str) {
        let (result, duration) = (self.place(), self.duration());
        self.add(&[from], &[], &(duration + &named("output", result, "r") + &property("result.r", "0; 1")));
        self.add(&[], &[back], &format!("{}<condition>$r = 0</condition>", named("input", result, "r")));
        self.add(&[], &[to], &format!("{}<condition>$r = 1</condition>{on_success}", named("input", result, "r")));
    }

    /// Waits, checks and goes back, until a timeout.
    fn poll(&mut self, from: usize, to: usize) {
        let [open, waiting, asking, expired, answered] = [(); 5].map(|()| self.place());
        let (period, timeout) = (self.period(), self.timeout());
        self.add(&[from], &[open, waiting], "");
        self.add(&[waiting], &[asking], &period);
        if self.random.bool() {
            self.attempt(asking, answered, waiting, "");
        } else {
            self.add(&[asking], &[waiting], &Self::flag_is(0));
            self.add(&[asking], &[answered], &Self::flag_is(1));
        }
        self.add(&[answered, open], &[to], "");
        if self.random.u8(..8) > 0 {
            self.add(&[open], &[expired], &timeout);
            self.add(&[expired, waiting], &[to], "");
            self.add(&[expired, answered], &[to], "");
        }
    }

    fn reminder(&mut self, tails: &mut Vec<usize>) {
        let wait = self.waits[self.random.usize(..self.waits.len())];
        let mut text = self.period();
        text += &match self.random.u8(..8) {
            0 => arc("input", wait) + &arc("output", wait),
            1 => arc("read", wait) + &arc("read", self.waits[self.random.usize(..self.waits.len())]),
            _ => arc("read", wait),
        };
        if self.random.u8(..5) == 0 {
            text += &self.duration();
        }
        let (mail, sent, duration) = (self.place(), self.place(), self.duration());
        match self.random.u8(..10) {
            0..3 => return self.add(&[], &[], &text),
            3 if !tails.is_empty() => return self.add(&[], &[tails[0]], &text),
            3..6 => self.add(&[mail], &[], &duration),
            6 => {}
            7 => {
                self.add(&[mail], &[], &duration);
                self.add(&[mail], &[], "");
            }
            _ => {
                self.add(&[mail], &[sent], &duration);
                let more = if self.random.bool() { self.duration() } else { String::new() };
                self.add(&[sent], &[], &more);
                tails.push(sent);
            }
        }
        self.add(&[], &[mail], &text);
        tails.push(mail);
    }

    /// Changes one of the transitions from `first` on, or what is near them.
    fn disturb(&mut self, first: usize, favourites: &[usize]) {
        let any = self.random.usize(..self.places.len());
        let place = self.random.choice(favourites).filter(|_| self.random.bool()).map_or(any, |&place| place);
        let (id, other) =
            (self.random.usize(first..self.transitions.len()), self.random.usize(..self.transitions.len()));
        let is_free =
            |text: &str| !["after", "when", "event", "signal"].iter().any(|it| text.contains(&format!("check.{it}")));
        let text = self.transitions[id].clone();
        let addition = match self.random.u8(..17) {
            0 => arc("input", place),
            1 => arc("output", place),
            2 => arc("read", place),
            3 => arc("input", place) + &arc("output", place),
            4 => named("write", if self.random.bool() { FLAG } else { place }, "1"),
            5 | 6 if is_free(&text) => self.any_trigger(),
            7 if !text.contains("'f'") => Self::flag_is(self.random.u8(..2)),
            8 if !text.contains("check.sends") => property("sends", "go"),
            9 if !text.contains("check.duration") => self.duration(),
            10 => arc("input", FLAG) + &named("output", FLAG, "1"),
            11 | 12 if self.places[place].1.is_empty() => return self.places[place].0 = "capacity='1'",
            13 if self.places[place].0.is_empty() => return self.places[place].1 += TOKEN,
            14 => return self.transitions[other] += &arc(["input", "read", "output"][self.random.usize(..3)], place),
            15 if !self.places[FLAG].1.contains("values") => return self.places[FLAG].1 += &property("values", "0; 1"),
            _ => {
                let trigger = self.any_trigger();
                return self.add(&[place], &[any], &trigger);
            }
        };
        self.transitions[id] += &addition;
    }
}

pub fn workflow(random: &mut Rng, flavour: Flavour) -> String {
    let places = vec![("", TOKEN.into()), ("", String::new()), ("", "<token><data>0</data></token>".into())];
    let mut builder = Builder { random, flavour, places, transitions: Vec::new(), waits: Vec::new() };
    match builder.random.u8(..4) {
        0 => builder.stage(START, END),
        1 => {
            let middle = builder.place();
            builder.stage(START, middle);
            builder.stage(middle, END);
        }
        _ => {
            let [a, b, c, d] = [(); 4].map(|()| builder.place());
            builder.add(&[START], &[a, b], "");
            builder.stage(a, c);
            builder.stage(b, d);
            builder.add(&[c, d], &[END], "");
            builder.waits.push(c);
        }
    }
    let (mut first, mut favourites) = (0, Vec::new());
    if flavour == Flavour::Reminders || builder.random.u8(..5) == 0 {
        first = builder.transitions.len();
        builder.waits.extend((builder.random.u8(..10) == 0).then_some(END));
        (0..[1, 1, 2][builder.random.usize(..3)]).for_each(|_| builder.reminder(&mut favourites));
    }
    (0..[0, 1, 1, 2][builder.random.usize(..4)]).for_each(|_| builder.disturb(first, &favourites));
    let Builder { random, places, transitions, .. } = builder;
    let finals = match random.choice(favourites).filter(|_| random.u8(..12) == 0) {
        Some(place) => format!("p1; p{place}"),
        None => "p1".into(),
    };
    let mut text = format!("<workflow>{}", property("final", &finals));
    text += &property("deadline", &format!("PT{}S", random.u8(2..14)));
    text.extend((random.u8(..5) == 0).then(|| property("delivery", "buffered")));
    for (id, (attributes, content)) in places.iter().enumerate() {
        let _ = write!(text, "\n<place ID='p{id}' {attributes}>{content}</place>");
    }
    for (id, content) in transitions.iter().enumerate() {
        let _ = write!(text, "\n<transition ID='t{id}'>{content}</transition>");
    }
    text + "</workflow>"
}

/// Whether some run arrives where `next` gives `None`. That is told how many things it has counted, and each arrow.
fn can_offend(naive: &Naive, next: impl Fn(usize, usize, Label) -> Option<Option<usize>>) -> bool {
    let mut pending = Vec::from_iter((0..naive.starts).map(|start| (start, 0)));
    let mut known = BTreeSet::from_iter(pending.clone());
    while let Some((state, count)) = pending.pop() {
        for arrow in &naive.arrows[state] {
            let Some(after) = next(count, state, arrow.label) else { return true };
            pending.extend(after.map(|count| (arrow.target, count)).filter(|&node| known.insert(node)));
        }
    }
    false
}

fn begins(operand: Operand, label: Label) -> bool {
    matches!((operand, label), (Operand::Transition(id), Label::Step(action)) if action.transition == id && action.kind != StepKind::End)
}

/// One of each kind: its name, its text, and whether it holds.
fn requirements(
    random: &mut Rng,
    model: &Model,
    naive: &Naive,
    fairness: Fairness,
) -> Vec<(&'static str, String, bool)> {
    let is_used = |&place: &PlaceId| naive.states.iter().any(|state| !state.places[place].is_empty());
    let places = Vec::from_iter(model.places.indices().filter(is_used).map(Operand::Place));
    let transitions = Vec::from_iter(model.transitions.indices().map(Operand::Transition));
    let operands = [&places[..], &transitions].concat();
    let mut pair = || [0; 2].map(|_| operands[random.usize(..operands.len())]);
    let ([earlier, later], [cause, effect], [soon_cause, soon_effect]) = (pair(), pair(), pair());
    let is_early = can_offend(naive, |_, state, label| match () {
        () if earlier.is_state(naive, state) => Some(None),
        () if later.is_state(naive, state) => None,
        () if earlier.is_step(label) => Some(None),
        () => (!begins(later, label)).then_some(Some(0)),
    });
    let (counted, most) = (transitions[random.usize(..transitions.len())], random.usize(..3));
    let is_too_often = can_offend(naive, |count, _, label| {
        Some(count + usize::from(begins(counted, label))).filter(|&count| count <= most).map(Some)
    });
    let is_answered = fair_loop(naive, fairness, &Waits::of(naive, cause, effect).links, &|_| true).is_none();
    let (seconds, waits) = (random.usize(..Waits::MAX_TICKS), Waits::of(naive, soon_cause, soon_effect));
    let is_soon = waits.longest <= seconds && fair_loop(naive, Fairness::Strong, &waits.links, &|_| true).is_none();
    let (names, truths) = atoms(random, model, naive);
    let tree = std::iter::repeat_with(|| Tree::random(random, names.len(), true, 2))
        .find(|tree| !tree.text(&names).contains("X "))
        .unwrap();
    let [first, second] = [random.bool(), random.bool()];
    let is_reached = (0..naive.states.len()).any(|state| truths[0][state] == first && truths[1][state] == second);
    let literal = |atom: usize, truth| format!("{}({})", if truth { "" } else { "!" }, names[atom]);
    let name = |operand: Operand| operand.name(model);
    vec![
        ("before", format!("{} before {}", name(earlier), name(later)), !is_early),
        ("at most", format!("{} at most {most} times", name(counted)), !is_too_often),
        ("leads to", format!("{} leads to {}", name(cause), name(effect)), is_answered),
        ("within", format!("{} leads to {} within PT{seconds}S", name(soon_cause), name(soon_effect)), is_soon),
        ("LTL", tree.text(&names), tree.ltl(naive, &truths, fairness)),
        ("invariant", format!("AG !({} & {})", literal(0, first), literal(1, second)), !is_reached),
    ]
}

pub type Work<'w> = &'w dyn for<'a> Fn(Subject<'a>, &'a Board<'a>);

/// Lets `work` post on a board with random requirements, and holds all that it posts to the explorer that counts ticks.
pub fn assert_requirements_agree(text: &str, order: TokenOrder, seed: u64, tally: &mut Tally, work: Work) {
    let (model, mut random) = (load_with(text, "", order), Rng::with_seed(seed));
    let Some(naive) = Naive::with_ticks(&model, SECOND, 300) else { return };
    let fairness = [Fairness::None, Fairness::None, Fairness::Weak, Fairness::Strong][random.usize(..4)];
    let (expected, mut settings) = (requirements(&mut random, &model, &naive, fairness), stating(fairness));
    for (index, (_, formula, _)) in expected.iter().enumerate() {
        let _ = writeln!(settings, "formulas.f{index} = \"{formula}\"");
    }
    let model = load_with(text, &settings, order);
    with_subject(&model, Sight::Conditions, Tuning::sequential(), &budget(5000), |subject| {
        let subject = subject.unwrap();
        let properties = Vec::from_iter(model.requirements.iter().map(|it| TemporalProperty::of(it, subject)));
        let questions = Vec::from_iter(properties.iter().map(|property| property as &dyn Question));
        let board = Board::new(&questions, subject.net());
        work(subject, &board);
        for (index, (kind, formula, holds)) in expected.iter().enumerate() {
            let Some(ruling) = board.outcome(index).map(|it| it.ruling(questions[index], subject.budget())) else {
                continue;
            };
            let message = &ruling.evidence[0].message;
            assert_eq!(
                ruling.verdict,
                verdict(*holds),
                "{formula}, {fairness:?}: {message}\nseed {seed}, {order:?}\n{text}"
            );
            *tally.entry(format!("{kind} {:?}", ruling.verdict)).or_default() += 1;
        }
    });
}

/// What `work` alone says of one check or formula, on a workflow that is given in short.
///
/// Each transition is a list of words: `<p` takes, `>p` adds, `=p` reads, `key:value` is a property, and
/// anything else is XML. A place starts with a token for each `*` after its name, and may be followed by XML.
pub fn verdict_on(places: &[&str], transitions: &[&str], asked: &str, work: Work) -> Verdict {
    let mut text = format!("<workflow>{}{}", property("final", "end"), property("deadline", "PT100S"));
    for place in places {
        let (head, content) = place.split_once(' ').unwrap_or((place, ""));
        let (id, tokens) = (head.trim_end_matches('*'), TOKEN.repeat(head.matches('*').count()));
        let _ = write!(text, "<place ID='{id}'>{tokens}{content}</place>");
    }
    for (id, words) in transitions.iter().enumerate() {
        let part = |word: &str| match (word.split_at(1), word.split_once(':')) {
            _ if word.contains("/>") || word.contains("</") => word.replace('~', " "),
            (_, Some((key, value))) => property(key, value),
            (("<", place), _) => format!("<inputPlace placeID='{place}'/>"),
            ((">", place), _) => format!("<outputPlace placeID='{place}'/>"),
            ((_, place), _) => format!("<readPlace placeID='{place}'/>"),
        };
        let _ = write!(text, "<transition ID='t{id}'>{}</transition>", words.split(' ').map(part).collect::<String>());
    }
    let check = gwcheck::internals::ALL_CHECKS.iter().copied().find(|check: &Check| check.name() == asked);
    let settings = if check.is_some() { String::new() } else { format!("formulas.f = \"{asked}\"") };
    let model = load_with(&(text + "</workflow>"), &settings, TokenOrder::Fifo);
    with_subject(&model, Sight::Conditions, Tuning::sequential(), &budget(5000), |subject| {
        let subject = subject.unwrap();
        let question = match check {
            Some(check) => question(check, subject),
            None => Box::new(TemporalProperty::of(&model.requirements[0], subject)),
        };
        let questions = [question.as_ref()];
        let board = Board::new(&questions, subject.net());
        work(subject, &board);
        board.outcome(0).map_or(Verdict::Unknown, |outcome| outcome.ruling(questions[0], subject.budget()).verdict)
    })
}

/// Each kind must have been seen in the tally, whatever the method.
pub fn assert_common(tally: &Tally, kinds: &[&str]) {
    println!("{tally:#?}");
    for kind in kinds {
        let count: usize = tally.iter().filter(|(key, _)| key.starts_with(kind)).map(|(_, count)| count).sum();
        assert!(count >= 3, "{kind} is rare: {tally:#?}");
    }
}
