//! The zone search, with its reductions, against the explorer that counts ticks.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use gwcheck::internals::modules::check::with_subject;
use gwcheck::internals::modules::dataflow::Sight;
use gwcheck::internals::modules::engines::{Board, Claim, Engine, Finding, Zones};
use gwcheck::internals::modules::explain::Subject;
use gwcheck::internals::modules::model::{Model, Query, SECOND};
use gwcheck::internals::modules::options::TokenOrder;
use gwcheck::internals::modules::search::Tuning;
use gwcheck::internals::modules::space::Explorer;

use super::naive::{Label, Naive};
use super::structured::{Tally, assert_agrees, for_each_model};
use super::{budget, load, pool, seeds};

/// Writes a workflow from short notes, one for each place or transition, separated by commas.
///
/// `a=2` is a place with two tokens, each with the value 0; `a=1 cap1` has a capacity, and `a=1 values` can be changed
/// by the environment. Any other note is a transition, made of these words:
/// `-a` takes, `+a` adds, `?a` reads, `!a` overwrites with 1, `-a=0` and `?a=0` also test the value, `+a=r` adds a
/// result of 0 or 1, `+a=v` adds the value that `-a=v` took, `1..2` is a duration in seconds, and `after:2`, `when:2`,
/// `every:2`, `event:e`, `signal:s` and `sends:s` are the properties. The final place is `end`.
fn sketch(notes: &str) -> String {
    let property = |name: &str, value: &str| format!("<property name='check.{name}'>{value}</property>");
    let mut text = property("deadline", "PT5S") + &property("final", "end");
    let (mut mentioned, mut declared) = (BTreeSet::from(["end"]), BTreeSet::new());
    for (id, note) in notes.split(',').map(str::trim).enumerate() {
        if note == "buffered" {
            text += &property("delivery", note);
        } else if let Some((place, rest)) = note.split_once('=').filter(|it| it.0.chars().all(char::is_alphanumeric)) {
            let tokens = "<token><data>0</data></token>".repeat(rest[..1].parse().unwrap());
            let capacity = rest.split_once("cap").map_or(String::new(), |it| format!("capacity='{}'", &it.1[..1]));
            let values = if rest.contains("values") { property("values", "0; 1") } else { String::new() };
            text += &format!("\n<place ID='{place}' {capacity}>{values}{tokens}</place>");
            declared.insert(place);
        } else {
            text += &format!("\n<transition ID='t{id}'>");
            for word in note.split_whitespace() {
                let (place, value) = word[1..].split_once('=').unwrap_or((&word[1..], ""));
                let mut arc = |kind: &str, expression: &str| {
                    mentioned.insert(place);
                    let named = if expression.is_empty() { "" } else { &format!("edgeExpression='{expression}'") };
                    format!("<{kind}Place placeID='{place}' {named}/>")
                };
                let kind = if word.starts_with('-') { "input" } else { "read" };
                text += &match (&word[..1], value, word.split_once(':')) {
                    ("-" | "?", "" | "v", _) => arc(kind, value),
                    ("-" | "?", ..) => arc(kind, place) + &format!("<condition>${place} = {value}</condition>"),
                    ("+", "r", _) => arc("output", "r") + &property("result.r", "0; 1"),
                    ("+", "v", _) => arc("output", "$v"),
                    ("+", ..) => arc("output", if value.is_empty() { "0" } else { value }),
                    ("!", ..) => arc("write", "1"),
                    (.., Some((name @ ("after" | "when"), time))) => property(name, &format!("PT{time}S")),
                    (.., Some(("every", time))) => property("when", &format!("R/PT{time}S")),
                    (.., Some((name, value))) => property(name, value),
                    (.., None) => property("duration", &format!("PT{word}S").replace("..", "S..PT").replace("PTS", "")),
                };
            }
            text += "</transition>";
        }
    }
    text.extend(mentioned.difference(&declared).map(|place| format!("<place ID='{place}'/>")));
    format!("<workflow>{text}</workflow>")
}

/// Lanes side by side that fork, choose and join, and then a few changes that let them see each other.
struct Lanes<'r> {
    random: &'r mut Rng,
    places: Vec<String>,
    transitions: Vec<String>,
}

impl Lanes<'_> {
    fn sketch(random: &mut Rng) -> String {
        let mut lanes = Lanes { random, places: Vec::new(), transitions: Vec::new() };
        let mut open: Vec<usize> = (0..lanes.random.u8(2..4)).map(|_| lanes.place(1)).collect();
        for _ in 0..lanes.random.u8(3..6) {
            lanes.random.shuffle(&mut open);
            let inputs = open.split_off(open.len() - if open.len() > 1 && lanes.random.u8(..4) == 0 { 2 } else { 1 });
            let outputs: Vec<_> = (0..if lanes.random.u8(..6) == 0 { 2 } else { 1 }).map(|_| lanes.place(0)).collect();
            lanes.step(&arcs('-', &inputs), &arcs('+', &outputs));
            open.extend(outputs);
        }
        open.truncate(if lanes.random.u8(..4) == 0 { 1 } else { open.len() });
        lanes.step(&arcs('-', &open), "+end");
        (0..lanes.random.u8(..4)).for_each(|_| lanes.disturb());
        let delivery = (lanes.random.u8(..3) == 0).then(|| "buffered".into());
        Vec::from_iter(lanes.places.into_iter().chain(lanes.transitions).chain(delivery)).join(", ")
    }

    fn place(&mut self, tokens: usize) -> usize {
        self.places.push(format!("p{}={tokens}", self.places.len()));
        self.places.len() - 1
    }

    fn duration(&mut self) -> String {
        let least = self.random.u8(..3);
        match self.random.u8(..30) {
            0 => format!("{least}.."),
            _ => format!("{least}..{}", least + self.random.u8(..2) * self.random.u8(1..3)),
        }
    }

    fn trigger(&mut self) -> String {
        let (kind, time) =
            (["after", "after", "after", "when", "every", "event"][self.random.usize(..6)], self.random.u8(1..4));
        format!("{kind}:{time}")
    }

    fn step(&mut self, inputs: &str, outputs: &str) {
        let [first, second, third] = [(); 3].map(|()| self.duration());
        let added = match self.random.u8(..12) {
            0 | 1 => format!("{inputs} {outputs}"),
            2 => format!("{inputs} {outputs} {first}, {inputs} {outputs} {second}"),
            3 => {
                let result = self.place(0);
                format!("{inputs} +p{result}=r {first}, -p{result}=0 {outputs}, -p{result}=1 {outputs} {third}")
            }
            4 => {
                let [result, kept] = [(); 2].map(|()| self.place(0));
                let choice = format!("-p{kept}=0 {outputs} {third}, -p{kept}=1 {outputs}");
                format!("{inputs} +p{result}=r {first}, -p{result}=v +p{kept}=v {second}, {choice}")
            }
            _ => format!("{inputs} {outputs} {first}"),
        };
        self.transitions.extend(added.split(", ").map(String::from));
    }

    fn disturb(&mut self) {
        let [place, other] = [(); 2].map(|()| self.random.usize(..self.places.len()));
        let [id, second] = [(); 2].map(|()| self.random.usize(..self.transitions.len()));
        let is_triggered = self.transitions[id].contains(':');
        let is_untouched = !self.transitions[id].contains(&format!("p{place}"));
        let is_plain = !self.places[place].contains(' ');
        let addition = match self.random.u8(..18) {
            0 => format!("-p{place}"),
            1 | 2 => format!("+p{place}={}", self.random.u8(..2)),
            3 => format!("?p{place}"),
            4 if is_untouched => format!("?p{place}={}", self.random.u8(..2)),
            5 if is_untouched => format!("!p{place}"),
            6 | 7 if !is_triggered => self.trigger(),
            8 | 9 if !is_triggered && !self.transitions[second].contains("sends") => {
                self.transitions[second] += " sends:go";
                "signal:go".into()
            }
            10 if is_plain && !self.places[place].ends_with('2') => return self.places[place] += " cap1",
            11 if is_plain => return self.places[place] += " values",
            12 | 13 if is_plain => return self.places[place] = format!("p{place}={}", self.random.u8(1..3)),
            14 => {
                let switch = self.place(1);
                self.transitions[second] += &format!(" !p{switch}");
                if id == second { return } else { format!("?p{switch}={}", self.random.u8(..2)) }
            }
            _ => {
                let timing = [String::new(), self.duration(), self.trigger(), self.trigger()];
                return self.transitions.push(format!("-p{place} +p{other} {}", timing[self.random.usize(..4)]));
            }
        };
        self.transitions[id] += &format!(" {addition}");
    }
}

fn arcs(kind: char, places: &[usize]) -> String {
    Vec::from_iter(places.iter().map(|place| format!("{kind}p{place}"))).join(" ")
}

fn assert_zones_agree(model: &Model, context: &str, tally: &mut Tally, tuning: Tuning) {
    assert_agrees(model, context, tally, |subject, board| {
        let subject = Subject { explorer: Explorer { tuning, ..subject.explorer }, ..subject };
        Zones { subject, board }.resume(Duration::MAX);
    });
}

/// Verdicts would hide the loss of one ending or one firing among many, so this asks for each.
fn assert_same_endings_and_firings(model: &Model, context: &str) {
    let Some(naive) = Naive::with_ticks(model, SECOND, 1500) else { return };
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

fn assert_sketch_agrees(notes: &str, context: &str, tally: &mut Tally) {
    let (model, context) = (load(&sketch(notes), TokenOrder::Fifo), format!("{context}: {notes}"));
    assert_zones_agree(&model, &context, tally, Tuning::sequential());
    assert_same_endings_and_firings(&model, &context);
}

fn assert_decides_much(tally: &Tally) {
    println!("{tally:#?}");
    let both = ["deadlock-free", "can-finish", "clean-finish", "no-dead-transitions", "safe", "deadline"];
    let verdicts = both.iter().flat_map(|check| [format!("{check} Holds"), format!("{check} Violated")]);
    let verdicts = verdicts.chain(["bounded Holds".into(), "terminates Holds".into()]);
    for kind in verdicts.map(|verdict| verdict + " by zone search").chain(["exact".into()]) {
        assert!(tally.get(&kind) > Some(&5), "{kind} is rare: {tally:#?}");
    }
}

#[test]
fn zone_search_agrees_with_ticks_on_one_thread() {
    let mut tally = Tally::new();
    for_each_model(600, |model, context| assert_zones_agree(model, context, &mut tally, Tuning::sequential()));
    assert_decides_much(&tally);
}

#[test]
fn zone_search_agrees_with_ticks_on_several_threads() {
    let (mut tally, eager) = (Tally::new(), Tuning { page: 0, ..Tuning::parallel() });
    pool(3).install(|| for_each_model(300, |model, context| assert_zones_agree(model, context, &mut tally, eager)));
    assert_decides_much(&tally);
}

#[test]
fn zone_search_keeps_every_ending_and_firing_of_disturbed_lanes() {
    // They never run, but make the ticks so short, or a window so long, that the bounds need more bits.
    let widenings = ["", ", -idle 0.001..0.001", ", -idle 0.001..9000000"];
    let mut tally = Tally::new();
    for seed in seeds(500) {
        let notes = Lanes::sketch(&mut Rng::with_seed(seed)) + widenings.get(seed as usize % 8).unwrap_or(&"");
        assert_sketch_agrees(&notes, &format!("seed {seed}"), &mut tally);
    }
    assert_decides_much(&tally);
}
