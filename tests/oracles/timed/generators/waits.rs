//! Workflows that wait, remind, poll, count and go back, with a few disturbances.

use std::fmt::Write;

use fastrand::Rng;

use super::{TOKEN, arc, named, property};

/// How likely each kind of part is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    Reminders,
    Polling,
    /// With enough rounds for the scheduler to widen.
    LongPolling,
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
    /// The places that are most worth disturbing.
    favourites: Vec<usize>,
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
        let seconds = match self.flavour {
            Flavour::Polling => 2..10,
            Flavour::LongPolling => 32..36,
            _ => 2..6,
        };
        property("after", &format!("PT{}S", self.random.u8(seconds)))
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
            Flavour::Polling | Flavour::LongPolling => &[0, 1, 2, 4, 4, 4, 5],
            Flavour::Rework => &[0, 1, 2, 3, 3, 5, 6, 6, 6, 7, 7, 7, 7, 8],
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
            3 => self.attempt(from, to, from),
            4 => self.poll(from, to),
            5 => {
                let timeout = self.timeout();
                let awaited = if self.random.bool() { property("signal", "go") } else { Self::flag_is(1) };
                self.add(&[from], &[to], &awaited);
                if self.random.u8(..3) > 0 {
                    self.add(&[from], &[to], &timeout);
                }
            }
            7 => self.counted_loop(from, to),
            8 => {
                let [items, done] = [(); 2].map(|()| self.place());
                self.add(&[from], &[items, items], "");
                self.attempt(items, done, done);
                self.add(&[done], &[to], "");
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
    fn attempt(&mut self, from: usize, to: usize, back: usize) {
        let (result, duration) = (self.place(), self.duration());
        self.add(&[from], &[], &(duration + &named("output", result, "r") + &property("result.r", "0; 1")));
        self.add(&[], &[back], &format!("{}<condition>$r = 0</condition>", named("input", result, "r")));
        let success = self.mostly("$r = 1", &["$r != 0", "$r = 2", "$r &lt; 2"]);
        self.add(&[], &[to], &format!("{}<condition>{success}</condition>", named("input", result, "r")));
        self.favourites.push(result);
    }

    fn mostly<'t>(&mut self, usual: &'t str, others: &[&'t str]) -> &'t str {
        if self.random.u8(..4) > 0 { usual } else { others[self.random.usize(..others.len())] }
    }

    fn number(&mut self, text: &str) -> usize {
        self.places.push(("", format!("<token><data>{text}</data></token>")));
        self.favourites.push(self.places.len() - 1);
        self.places.len() - 1
    }

    /// Goes round while an integer is below a limit.
    fn counted_loop(&mut self, from: usize, to: usize) {
        let (initial, limit) =
            (self.mostly("0", &["1", "-1", "0.5", "2.0"]), self.mostly("2", &["1", "3", "1.5", "2.0"]));
        let (counter, is_stored) = (self.number(initial), self.random.u8(..3) == 0);
        let (reads, limit) =
            if is_stored { (named("read", self.number(limit), "k"), "$k") } else { (String::new(), limit) };
        let tests = [["&lt;", "&gt;="], ["!=", "="], ["&lt;=", "&gt;"], ["&lt;", "="]][self.random.usize(..4)];
        let [again, enough] = tests.map(|test| {
            let more = self.mostly("", &[" and $n != 1", " or $n = 0", " and $n * $n != 1", " and not($n &gt; 2)"]);
            format!("{reads}<condition>$n {test} {limit}{more}</condition>")
        });
        let next = self.mostly("$n + 1", &["2 + $n", "$n + 2", "$n", "1", "1 - $n", "$n + 0.5"]);
        let [takes, puts] = if self.random.bool() { ["input", "output"] } else { ["read", "write"] };
        let timing = [self.duration(), self.period(), String::new()][self.random.usize(..3)].clone();
        let raises = named(takes, counter, "n") + &named(puts, counter, next) + &again + &timing;
        match self.random.u8(..4) {
            0 => self.add(&[], &[], &(raises + &arc("read", from))),
            _ => self.add(&[from], &[from], &raises),
        }
        let last = if self.random.bool() { "input" } else { "read" };
        self.add(&[from], &[to], &(named(last, counter, "n") + &enough));
    }

    /// Waits, checks and goes back, until a timeout.
    fn poll(&mut self, from: usize, to: usize) {
        let [open, waiting, asking, expired, answered] = [(); 5].map(|()| self.place());
        let (period, timeout) = (self.period(), self.timeout());
        self.add(&[from], &[open, waiting], "");
        self.add(&[waiting], &[asking], &period);
        if self.random.bool() {
            self.attempt(asking, answered, waiting);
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
    fn disturb(&mut self, first: usize) {
        let any = self.random.usize(..self.places.len());
        let place = self.random.choice(&self.favourites).filter(|_| self.random.bool()).map_or(any, |&place| place);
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
    let mut builder =
        Builder { random, flavour, places, transitions: Vec::new(), waits: Vec::new(), favourites: Vec::new() };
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
    let (mut first, mut tails) = (0, Vec::new());
    if flavour == Flavour::Reminders || builder.random.u8(..5) == 0 {
        first = builder.transitions.len();
        builder.waits.extend((builder.random.u8(..10) == 0).then_some(END));
        (0..[1, 1, 2][builder.random.usize(..3)]).for_each(|_| builder.reminder(&mut tails));
        builder.favourites.clone_from(&tails);
    }
    (0..[0, 1, 1, 2][builder.random.usize(..4)]).for_each(|_| builder.disturb(first));
    let Builder { random, places, transitions, .. } = builder;
    let finals = match random.choice(tails).filter(|_| random.u8(..12) == 0) {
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
