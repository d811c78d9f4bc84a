//! Lanes side by side that fork, choose and join, and then a few changes that let them see each other.

use fastrand::Rng;

use crate::timed::notation::to_xml;

/// They never run, but make the ticks so short, or a window so long, that the bounds of a zone need more bits.
const IDLE_STEPS: [&str; 2] = ["<idle >idle duration:PT0.001S", "<idle >idle duration:PT0.001S..PT9000000S"];

pub fn workflow(random: &mut Rng) -> String {
    let mut lanes = Lanes { random, places: Vec::new(), transitions: Vec::new() };
    let mut open: Vec<usize> = (0..lanes.random.u8(2..4)).map(|_| lanes.place(1)).collect();
    for _ in 0..lanes.random.u8(3..6) {
        lanes.random.shuffle(&mut open);
        let inputs = open.split_off(open.len() - if open.len() > 1 && lanes.random.u8(..4) == 0 { 2 } else { 1 });
        let outputs: Vec<_> = (0..if lanes.random.u8(..6) == 0 { 2 } else { 1 }).map(|_| lanes.place(0)).collect();
        lanes.step(&taking(&inputs), &Vec::from_iter(outputs.iter().map(|place| format!(">p{place}/0"))).join(" "));
        open.extend(outputs);
    }
    open.truncate(if lanes.random.u8(..4) == 0 { 1 } else { open.len() });
    lanes.step(&taking(&open), ">end");
    (0..lanes.random.u8(..4)).for_each(|_| lanes.disturb());

    let Lanes { random, mut places, mut transitions } = lanes;
    places.extend(["end", "deadline:PT5S"].map(String::from));
    places.extend((random.u8(..3) == 0).then(|| "delivery:buffered".into()));
    if let Some(idle) = IDLE_STEPS.get(random.usize(..8)) {
        places.push("idle".into());
        transitions.push(idle.to_string());
    }
    to_xml(&places.join(", "), &transitions.join(", "))
}

fn taking(places: &[usize]) -> String {
    Vec::from_iter(places.iter().map(|place| format!("<p{place}"))).join(" ")
}

/// An arc that needs a token with this value.
fn testing(sign: char, place: usize, value: u8) -> String {
    format!("{sign}p{place}/p{place} ?$p{place}={value}")
}

/// In the [short notation](crate::timed::notation).
struct Lanes<'r> {
    random: &'r mut Rng,
    places: Vec<String>,
    transitions: Vec<String>,
}

impl Lanes<'_> {
    fn place(&mut self, tokens: usize) -> usize {
        self.places.push(format!("p{}{}", self.places.len(), " #0".repeat(tokens)));
        self.places.len() - 1
    }

    fn duration(&mut self) -> String {
        let least = self.random.u8(..3);
        match self.random.u8(..30) {
            0 => format!("duration:PT{least}S.."),
            _ => format!("duration:PT{least}S..PT{}S", least + self.random.u8(..2) * self.random.u8(1..3)),
        }
    }

    fn trigger(&mut self) -> String {
        let kind = ["after:", "after:", "after:", "when:", "when:R/", "event:"][self.random.usize(..6)];
        format!("{kind}PT{}S", self.random.u8(1..4))
    }

    fn step(&mut self, inputs: &str, outputs: &str) {
        let [first, second, third] = [(); 3].map(|()| self.duration());
        let choice =
            |place| format!("{} {outputs}, {} {outputs} {third}", testing('<', place, 0), testing('<', place, 1));
        let added = match self.random.u8(..12) {
            0 | 1 => format!("{inputs} {outputs}"),
            2 => format!("{inputs} {outputs} {first}, {inputs} {outputs} {second}"),
            3 => {
                let result = self.place(0);
                format!("{inputs} >p{result}/r result.r:0;1 {first}, {}", choice(result))
            }
            4 => {
                let [result, kept] = [(); 2].map(|()| self.place(0));
                format!(
                    "{inputs} >p{result}/r result.r:0;1 {first}, <p{result}/v >p{kept}/$v {second}, {}",
                    choice(kept)
                )
            }
            _ => format!("{inputs} {outputs} {first}"),
        };
        self.transitions.extend(added.split(", ").map(String::from));
    }

    fn disturb(&mut self) {
        let [place, other] = [(); 2].map(|()| self.random.usize(..self.places.len()));
        let [id, second] = [(); 2].map(|()| self.random.usize(..self.transitions.len()));
        let is_triggered = ["after:", "when:", "event:", "signal:"].iter().any(|it| self.transitions[id].contains(it));
        let is_untouched = !self.transitions[id].contains(&format!("p{place}"));
        let is_plain = !self.places[place].contains(['^', ':']);
        let addition = match self.random.u8(..18) {
            0 => format!("<p{place}"),
            1 | 2 => format!(">p{place}/{}", self.random.u8(..2)),
            3 => format!("=p{place}"),
            4 if is_untouched => testing('=', place, self.random.u8(..2)),
            5 if is_untouched => format!("!p{place}/1"),
            6 | 7 if !is_triggered => self.trigger(),
            8 | 9 if !is_triggered && !self.transitions[second].contains("sends") => {
                self.transitions[second] += " sends:go";
                "signal:go".into()
            }
            10 if is_plain && self.places[place].matches('#').count() < 2 => return self.places[place] += " ^1",
            11 if is_plain => return self.places[place] += " values:0;1",
            12 | 13 if is_plain => {
                return self.places[place] = format!("p{place}{}", " #0".repeat(self.random.usize(1..3)));
            }
            14 => {
                let switch = self.place(1);
                self.transitions[second] += &format!(" !p{switch}/1");
                if id == second { return } else { testing('=', switch, self.random.u8(..2)) }
            }
            _ => {
                let timing = [String::new(), self.duration(), self.trigger(), self.trigger()];
                return self.transitions.push(format!("<p{place} >p{other}/0 {}", timing[self.random.usize(..4)]));
            }
        };
        self.transitions[id] += &format!(" {addition}");
    }
}
