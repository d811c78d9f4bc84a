//! Structured workflows with unknown values. They are sound unless a test has a gap or a loop a trap.
//!
//! The token that moves carries a value, `$v`. The places `x` and `y` hold values that every branch can read and write.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;

use super::draft::{Draft, Transition};
use super::vocabulary::{Vocabulary, pick};

/// What a workflow may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Fetch,
    Computation,
    KeptVariable,
    WriteArc,
    Choice,
    Fork,
    Retry,
    Spin,
    Counter,
    Queue,
    Leftover,
    Capacity,
    Failure,
    Restart,
    TwoCases,
}

impl Feature {
    const BLOCKS: [Self; 13] = {
        use Feature::*;
        [
            Fetch,
            Computation,
            KeptVariable,
            WriteArc,
            Choice,
            Choice,
            Choice,
            Fork,
            Retry,
            Spin,
            Counter,
            Queue,
            Leftover,
        ]
    };

    pub fn all() -> impl Iterator<Item = Self> {
        Self::BLOCKS.into_iter().chain([Self::Capacity, Self::Failure, Self::Restart, Self::TwoCases])
    }
}

pub struct Workflow {
    pub draft: Draft,
    pub features: BTreeSet<Feature>,
}

struct Builder<'b> {
    random: &'b mut Rng,
    vocabulary: &'b Vocabulary,
    draft: Draft,
    features: BTreeSet<Feature>,
    /// `v`, and the shared places.
    variables: &'static [&'static str],
    is_in_loop: bool,
}

impl Workflow {
    pub fn random(random: &mut Rng, vocabulary: &Vocabulary, most_blocks: usize) -> Self {
        let (variables, blocks) =
            (&["v", "x", "y"][..pick(random, &[1, 2, 2, 2, 3, 3])], random.usize(1..=most_blocks));
        let (draft, features) = Default::default();
        let mut builder = Builder { random, vocabulary, draft, features, variables, is_in_loop: false };
        builder.workflow(blocks);
        Self { draft: builder.draft, features: builder.features }
    }

    /// Settings in which each unknown is one of a few integers.
    pub fn with_ranges(&self, random: &mut Rng) -> String {
        self.draft.stating(|| format!("'{}'", pick(random, &["0..1", "0..2", "0..2", "0..3", "1..3", "-1..1", "0..5"])))
    }

    pub fn add_times(&mut self, random: &mut Rng) {
        let Draft { settings, places, transitions, .. } = &mut self.draft;
        let _ = writeln!(settings, "workflow.deadline = 'PT{}S'", random.u8(1..9));
        if places.iter().any(|place| place == "x") && random.u8(..4) == 0 {
            *settings += "place.x.values = '0..2'\n";
        }
        for Transition { id, is_operation, .. } in transitions {
            let (short, long) = (random.u8(..3), random.u8(2..4));
            let _ = match random.u8(..12) {
                0 => writeln!(settings, "transition.{id}.event = '{}'", pick(random, &["go", "stop"])),
                1..=3 => writeln!(settings, "transition.{id}.after = 'PT{short}S'"),
                _ => Ok(()),
            };
            if *is_operation || random.u8(..6) == 0 {
                let _ = writeln!(settings, "transition.{id}.duration = 'PT{short}S..PT{long}S'");
            }
        }
    }
}

impl Builder<'_> {
    fn has(&mut self, feature: Feature, one_in: u8) -> bool {
        let has = self.random.u8(..one_in) == 0;
        self.features.extend(has.then_some(feature));
        has
    }

    fn workflow(&mut self, blocks: usize) {
        if self.has(Feature::Failure, 8) {
            self.draft.property("faultManagementPolicy", "continueOnActivityTerminated");
        }
        self.is_in_loop = self.has(Feature::Restart, 4);
        for shared in &self.variables[1..] {
            match self.random.u8(..5) {
                0 => self.draft.place(shared, &[pick(self.random, self.vocabulary.constants)], None),
                _ => self.draft.input(shared),
            }
        }
        let cases = 1 + usize::from(blocks < 3 && self.has(Feature::TwoCases, 5));
        let begun = if cases == 1 && !self.is_in_loop && self.random.bool() {
            self.draft.input("start");
            "start".into()
        } else {
            self.draft.place("start", &vec![self.vocabulary.constants[0]; cases], None);
            let begun = self.place();
            let fetch = self.draft.transition().takes("start", "v").puts(&begun, "$r");
            if self.is_in_loop && self.variables.len() > 1 && self.random.bool() {
                fetch.writes("x", "$v");
            }
            begun
        };
        self.draft.place("end", &[], None);
        self.blocks(&begun, "end", blocks);
        if self.is_in_loop {
            self.step("end", "start");
        }
        let finals = if self.is_in_loop { "none" } else { "end" };
        let _ = writeln!(self.draft.settings, "workflow.final = '{finals}'");
    }

    fn place(&mut self) -> String {
        let capacity = self.has(Feature::Capacity, 12).then(|| self.random.usize(1..3));
        let id = format!("p{}", self.draft.places.len());
        self.draft.place(&id, &[], capacity);
        id
    }

    fn step(&mut self, from: &str, to: &str) -> &mut Transition {
        self.draft.transition().takes(from, "v").puts(to, "$v")
    }

    /// Usually a test and its negation. `more` are the variables besides the usual ones.
    fn alternatives(&mut self, more: &[&str]) -> [String; 2] {
        let variables = [&self.variables[..1], more, &self.variables[1..]].concat();
        let test = self.vocabulary.test(self.random, &variables);
        let other = match self.random.u8(..6) {
            0 => self.vocabulary.test(self.random, &variables),
            _ => format!("not({test})"),
        };
        [test, other]
    }

    fn expression(&mut self, more: &[&str]) -> String {
        self.vocabulary.expression(self.random, &[more, self.variables].concat(), !self.is_in_loop)
    }

    /// The place at which so many blocks after `from` end.
    fn after(&mut self, from: &str, blocks: usize) -> String {
        if blocks == 0 {
            return from.into();
        }
        let to = self.place();
        self.blocks(from, &to, blocks);
        to
    }

    /// The place from which so many blocks lead to `to`.
    fn before(&mut self, to: &str, blocks: usize) -> String {
        if blocks == 0 {
            return to.into();
        }
        let from = self.place();
        self.blocks(&from, to, blocks);
        from
    }

    fn blocks(&mut self, from: &str, to: &str, blocks: usize) {
        let feature = pick(self.random, &Feature::BLOCKS);
        let nests = matches!(feature, Feature::Choice | Feature::Fork | Feature::Retry);
        let inner = if nests { self.random.usize(..blocks) } else { 0 };
        let to = &self.before(to, blocks - 1 - inner);
        match feature {
            Feature::Fetch => _ = self.draft.transition().takes(from, "v").puts(to, "$r"),
            Feature::Computation => self.compute(from, to, &[]),
            Feature::KeptVariable => self.keep_variables(from, to),
            Feature::WriteArc if self.variables.len() > 1 => self.write(from, to),
            Feature::Fork => self.fork(from, to, inner),
            Feature::Retry => self.retry(from, to, inner),
            Feature::Spin => self.spin(from, to),
            Feature::Counter if self.vocabulary.has_counters => self.count(from, to),
            Feature::Queue => self.queue(from, to),
            Feature::Leftover if !self.is_in_loop => self.leave_behind(from, to),
            _ => {
                self.features.insert(Feature::Choice);
                return self.choose(from, to, inner);
            }
        }
        self.features.insert(feature);
    }

    fn compute(&mut self, from: &str, to: &str, more: &[&str]) {
        let value = self.expression(more);
        self.draft.transition().takes(from, "v").puts(to, &value);
    }

    fn keep_variables(&mut self, from: &str, to: &str) {
        let (more, middle) = (pick(self.random, &[&["r"][..], &[]]), self.place());
        self.compute(from, &middle, more);
        self.draft.transitions.last_mut().unwrap().is_operation = true;
        self.choose(&middle, to, 0);
    }

    fn write(&mut self, from: &str, to: &str) {
        let place = pick(self.random, &self.variables[1..]);
        let value = match self.random.u8(..3) {
            0 => "$r".into(),
            1 => "$v".into(),
            _ => self.expression(&[]),
        };
        self.step(from, to).writes(place, &value);
    }

    fn choose(&mut self, from: &str, to: &str, blocks: usize) {
        let first = self.random.usize(..=blocks);
        for (test, blocks) in self.alternatives(&[]).into_iter().zip([first, blocks - first]) {
            let chosen = self.before(to, blocks);
            self.step(from, &chosen).when(&test);
        }
    }

    /// Both branches get a copy, and the join may compare what has become of them.
    fn fork(&mut self, from: &str, to: &str, blocks: usize) {
        let ([left, right], first) = ([self.place(), self.place()], self.random.usize(..=blocks));
        self.step(from, &left).puts(&right, "$v");
        let [left, right] = [(left, first), (right, blocks - first)].map(|(begun, blocks)| {
            if blocks > 0 {
                return self.after(&begun, blocks);
            }
            let chosen = self.place();
            self.choose(&begun, &chosen, 0);
            chosen
        });
        if self.random.bool() {
            self.step(&left, to).takes(&right, "w");
            return;
        }
        for (test, value) in self.alternatives(&["w"]).into_iter().zip(["$v", "$w"]) {
            self.draft.transition().takes(&left, "v").takes(&right, "w").puts(to, value).when(&test);
        }
    }

    fn retry(&mut self, from: &str, to: &str, blocks: usize) {
        let (was_in_loop, [again, fetched]) =
            (std::mem::replace(&mut self.is_in_loop, true), [self.place(), self.place()]);
        self.step(from, &again);
        self.draft.transition().takes(&again, "v").puts(&fetched, "$r");
        let (tried, [passes, fails]) = (self.after(&fetched, blocks), self.alternatives(&[]));
        self.step(&tried, to).when(&passes);
        self.step(&tried, &again).when(&fails);
        self.is_in_loop = was_in_loop;
    }

    /// The loop tests nothing, so one symbolic state has both the values that can leave and those that cannot.
    fn spin(&mut self, from: &str, to: &str) {
        let [spinning, turned] = [self.place(), self.place()];
        self.step(from, &spinning);
        self.step(&spinning, &turned);
        let value = if self.random.bool() {
            "$v".into()
        } else {
            self.vocabulary.expression(self.random, self.variables, false)
        };
        self.draft.transition().takes(&turned, "v").puts(&spinning, &value);
        let [first, second] = self.alternatives(&[]);
        self.step(&spinning, to).when(&first);
        if self.random.u8(..3) == 0 {
            self.step(&turned, to).when(&second);
        }
    }

    fn count(&mut self, from: &str, to: &str) {
        let ([counting, counter], bound) = ([self.place(), self.place()], pick(self.random, self.variables));
        self.step(from, &counting).puts(&counter, "0");
        let (next, stride) = (self.place(), pick(self.random, &["1", "1", "2", "$v"]));
        let goes_on = format!("$i < ${bound}{}", if stride == "$v" { " and $i > -3" } else { "" });
        self.step(&counting, &next).takes(&counter, "i").puts(&counter, &format!("$i + {stride}")).when(&goes_on);
        self.step(&next, &counting);
        let is_done = match self.random.u8(..3) {
            0 => format!("$i = ${bound}"),
            _ => format!("not({goes_on})"),
        };
        let value = if self.is_in_loop { "$v" } else { pick(self.random, &["$v", "$i"]) };
        self.draft.transition().takes(&counting, "v").takes(&counter, "i").puts(to, value).when(&is_done);
    }

    /// Only one of the alternatives collects the copy.
    fn leave_behind(&mut self, from: &str, to: &str) {
        let ([middle, copy], [first, second]) = ([self.place(), self.place()], self.alternatives(&[]));
        self.step(from, &middle).puts(&copy, "$v");
        self.step(&middle, to).takes(&copy, "w").when(&first);
        self.step(&middle, to).when(&second);
    }

    /// Two values wait on one place, and are then compared.
    fn queue(&mut self, from: &str, to: &str) {
        let [queue, half, full, first] = [(); 4].map(|()| self.place());
        let value = pick(self.random, &["$v", "$r"]);
        self.step(from, &half).puts(&queue, value);
        self.step(&half, &full).puts(&queue, "$r");
        self.draft.transition().takes(&full, "v").takes(&queue, "w").puts(&first, "$w");
        for test in self.alternatives(&["w"]) {
            self.step(&first, to).takes(&queue, "w").when(&test);
        }
    }
}
