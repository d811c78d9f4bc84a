//! Structured timed workflows with a few disturbances.

use std::fmt::Write;

use fastrand::Rng;

use super::{TOKEN, arc, named, property};

struct Builder<'r> {
    random: &'r mut Rng,
    /// The attributes and the content of each.
    places: Vec<(&'static str, String)>,
    transitions: Vec<String>,
    pools: Vec<usize>,
    /// Whether it also makes blocks in which timing decides, and which may hold other blocks.
    is_irregular: bool,
}

impl Builder<'_> {
    fn place(&mut self) -> usize {
        self.holding(String::new())
    }

    fn holding(&mut self, content: String) -> usize {
        self.places.push(("", content));
        self.places.len() - 1
    }

    fn add(&mut self, inputs: &[usize], outputs: &[usize], rest: &str) {
        let arcs =
            inputs.iter().map(|&place| arc("input", place)).chain(outputs.iter().map(|&place| arc("output", place)));
        self.transitions.push(arcs.collect::<String>() + rest);
    }

    fn duration(&mut self) -> String {
        let least = self.random.u8(..3);
        match self.random.u8(..25) {
            0 => property("duration", &format!("PT{least}S..")),
            _ => property("duration", &format!("PT{least}S..PT{}S", least + self.random.u8(..3))),
        }
    }

    fn after(&mut self) -> String {
        property("after", &format!("PT{}S", self.random.u8(1..4)))
    }

    fn event(&mut self) -> String {
        let name = if self.random.u8(..5) == 0 { 0 } else { self.transitions.len() };
        property("event", &format!("e{name}"))
    }

    fn block(&mut self, from: usize, to: usize, size: usize) {
        let (a, b, half) = (self.place(), self.place(), size / 2);
        if self.is_irregular && self.random.u8(..5) < 2 {
            return self.irregular_block(from, to, size.saturating_sub(1), [a, b]);
        }
        match if size < 2 { self.random.u8(..9) } else { self.random.u8(9..17) } {
            0..=2 => self.job(from, to, a),
            3 => {
                let timer = self.after();
                self.add(&[from], &[to], &timer);
            }
            4 => {
                let tick = property("when", &format!("R/PT{}S", self.random.u8(1..4)));
                self.add(&[from], &[to], &tick);
            }
            5 | 6 => self.timeout(from, to, a),
            7 => self.late_reply(from, to, [a, b]),
            8 => self.add(&[from], &[to], ""),
            9 | 10 => {
                self.block(from, a, half);
                self.block(a, to, size - half);
            }
            11..=13 => {
                let ends = [self.place(), self.place()];
                self.add(&[from], &[a, b], "");
                self.block(a, ends[0], half);
                self.block(b, ends[1], size - half);
                self.add(&ends, &[to], "");
            }
            14 => {
                let (result, duration) = (self.place(), self.duration());
                self.add(&[from], &[], &(duration + &named("output", result, "r") + &property("result.r", "0; 1")));
                for (value, branch, size) in [(0, a, half), (1, b, size - half)] {
                    self.add(
                        &[],
                        &[branch],
                        &format!("{}<condition>$r = {value}</condition>", named("input", result, "r")),
                    );
                    self.block(branch, to, size);
                }
            }
            15 => {
                let tries = self.place();
                self.add(&[from], &[a], &named("output", tries, "1"));
                self.block(a, b, size - 1);
                let again = named("input", tries, "n") + &named("output", tries, "$n + 1");
                self.add(&[b], &[a], &(again + "<condition>$n &lt; 2</condition>"));
                self.add(&[b, tries], &[to], "");
            }
            _ => {
                // Two items take the same way.
                self.add(&[from], &[a, a], "");
                self.block(a, b, size - 1);
                let counted = self.holding("<token><data>0</data></token>".into());
                self.add(&[b], &[], &(named("input", counted, "n") + &named("output", counted, "$n + 1")));
                self.add(&[], &[to], &(named("input", counted, "n") + "<condition>$n = 2</condition>"));
            }
        }
    }

    fn irregular_block(&mut self, from: usize, to: usize, size: usize, [a, b]: [usize; 2]) {
        let ([c, d], timer, duration) = ([self.place(), self.place()], self.after(), self.duration());
        match self.random.u8(..if size == 0 { 3 } else { 9 }) {
            // It takes one of two times, and none between.
            0 | 1 => {
                self.add(&[from], &[to], &property("duration", "PT1S"));
                self.add(&[from], &[to], &property("duration", "PT3S"));
            }
            2 => {
                self.places[a].0 = "capacity='1'";
                self.add(&[from], &[a], &duration);
                self.add(&[a], &[to], "");
            }
            // A block races a timer.
            3 | 4 => {
                self.add(&[from], &[a, b], "");
                self.block(a, c, size);
                self.add(&[c, b], &[to], "");
                self.add(&[b], &[d], &timer);
                self.add(&[c, d], &[to], &duration);
            }
            // A signal gets through only if the block is over in time.
            5 => {
                let (name, sent, heard) = (format!("s{a}"), self.place(), self.place());
                self.add(&[from], &[a, b], "");
                self.block(a, c, size);
                self.add(&[b], &[sent], &(duration + &property("sends", &name)));
                self.add(&[c], &[heard], &property("signal", &name));
                self.add(&[c], &[heard], &timer);
                self.add(&[sent, heard], &[to], "");
            }
            // The way out of a loop is open only at one moment of each round.
            6 => {
                let (window, closed) = (self.place(), self.place());
                self.add(&[from], &[a, b], "");
                self.block(a, c, size);
                self.add(&[b], &[window], &property("after", "PT2S"));
                self.add(&[window], &[closed], &property("duration", "PT0S"));
                self.add(&[c], &[d], "");
                self.add(&[c, window], &[to], "");
                self.add(&[d, closed], &[from], "");
            }
            7 => {
                self.block(from, a, size);
                self.add(&[a], &[from], &duration);
                self.add(&[a], &[to], "");
            }
            _ => {
                let (third, end) = (self.place(), self.place());
                self.add(&[from], &[a, b, third], "");
                for (from, to, size) in [(a, c, 1), (b, d, 1), (third, end, size)] {
                    self.block(from, to, size);
                }
                self.add(&[c, d, end], &[to], "");
            }
        }
    }

    fn job(&mut self, from: usize, to: usize, held: usize) {
        let duration = self.duration();
        match (self.random.choice(self.pools.clone()), self.random.u8(..4)) {
            (None, _) | (_, 0) => self.add(&[from], &[to], &duration),
            (Some(pool), 1) => {
                self.add(&[from, pool], &[held], &duration);
                let more = if self.random.bool() { self.duration() } else { String::new() };
                self.add(&[held], &[to, pool], &more);
            }
            (Some(pool), _) => self.add(&[from, pool], &[to, pool], &duration),
        }
    }

    fn timeout(&mut self, from: usize, to: usize, late: usize) {
        let (event, timer, reminder, duration) = (self.event(), self.after(), self.after(), self.duration());
        self.add(&[from], &[to], &event);
        if self.random.u8(..8) > 0 {
            self.add(&[from], &[late], &timer);
            self.add(&[late], &[to], &duration);
        }
        if self.random.bool() {
            self.add(&[], &[], &(reminder + &arc("read", from)));
        }
    }

    /// An operation races a timer.
    fn late_reply(&mut self, from: usize, to: usize, [asked, waiting]: [usize; 2]) {
        let (reply, given_up, duration, timer) = (self.place(), self.place(), self.duration(), self.after());
        self.add(&[from], &[asked, waiting], "");
        self.add(&[asked], &[reply], &duration);
        self.add(&[reply, waiting], &[to], "");
        self.add(&[waiting], &[to, given_up], &timer);
        self.add(&[reply, given_up], &[], "");
    }

    fn disturb(&mut self) {
        let is_used = |&place: &usize| self.transitions.iter().any(|text| text.contains(&format!("'p{place}'")));
        let used: Vec<usize> = (0..self.places.len()).filter(is_used).collect();
        let [place, other] = [(); 2].map(|()| used[self.random.usize(..used.len())]);
        let [id, second] = [(); 2].map(|()| self.random.usize(..self.transitions.len()));
        let has_trigger = ["check.after", "check.when", "check.event", "check.signal"]
            .iter()
            .any(|it| self.transitions[id].contains(it));
        let addition = match self.random.u8(..16) {
            0 => arc("input", place),
            1 | 2 => arc("output", place),
            3 => arc("read", place),
            4 => arc("input", place) + &arc("output", place),
            5 => named("write", place, "1"),
            6 if !has_trigger => self.after(),
            7 if !has_trigger => property("when", &format!("PT{}S", self.random.u8(1..5))),
            8 if !has_trigger && !self.transitions[second].contains("check.sends") => {
                self.transitions[second] += &property("sends", "go");
                property("signal", "go")
            }
            9 if self.places[place].1.is_empty() => return self.places[place].0 = "capacity='1'",
            10 if self.places[place].0.is_empty() => return self.places[place].1 += TOKEN,
            11 => return self.transitions[id] = self.transitions[id].replacen(&arc("output", place), "", 1),
            12 => return self.transitions[id] = self.transitions[id].replacen("$r = 1", "$r = 2", 1),
            _ => {
                let timing = [String::new(), self.after(), self.duration(), self.event()];
                let timing = timing[self.random.usize(..4)].clone();
                return self.add(&[place], &[other], &timing);
            }
        };
        self.transitions[id] += &addition;
    }
}

pub fn workflow(random: &mut Rng) -> String {
    build(random, false)
}

pub fn irregular_workflow(random: &mut Rng) -> String {
    build(random, true)
}

fn build(random: &mut Rng, is_irregular: bool) -> String {
    let (deadline, size, disturbances) = (random.u8(2..12), random.usize(1..5), random.u8(..3));
    let mut builder = Builder { random, places: Vec::new(), transitions: Vec::new(), pools: Vec::new(), is_irregular };
    let (start, end) = (builder.holding(TOKEN.into()), builder.place());
    for _ in 0..builder.random.u8(..3) / (1 + u8::from(is_irregular)) {
        let tokens = TOKEN.repeat(builder.random.usize(1..3));
        let pool = builder.holding(tokens);
        builder.pools.push(pool);
    }
    builder.block(start, end, size + usize::from(is_irregular));
    (0..disturbances).for_each(|_| builder.disturb());
    let mut text =
        format!("<workflow>{}{}\n", property("deadline", &format!("PT{deadline}S")), property("final", "p1"));
    for (id, (attributes, content)) in builder.places.iter().enumerate() {
        let _ = writeln!(text, "<place ID='p{id}' {attributes}>{content}</place>");
    }
    for (id, content) in builder.transitions.iter().enumerate() {
        let _ = writeln!(text, "<transition ID='t{id}'>{content}</transition>");
    }
    text + "</workflow>"
}
