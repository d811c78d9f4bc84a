//! Petri nets with data, against an explorer that shares nothing with the checker.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::ops::RangeInclusive;

use fastrand::Rng;

use super::survey::Survey;
use super::trial::{Doubt, Trial, compare};
use super::vocabulary::pick;
use crate::formulas::verdict;
use gwcheck::internals::modules::options::{Check, TokenOrder};

/// Two integers and a Boolean.
const NAMES: [&str; 3] = ["a", "b", "flag"];
const FLAG: usize = 2;
const START: usize = 0;
const END: usize = 1;

type Values = [i32; 3];

/// A variable, before or after the firing.
#[derive(Clone, Copy)]
struct Mention {
    variable: usize,
    is_primed: bool,
}

type Comparison = (&'static str, fn(&i32, &i32) -> bool);

#[derive(Clone)]
enum Guard {
    Flag(Mention),
    /// A weighted sum, and a number.
    Compare(Vec<(i32, Mention)>, Comparison, i32),
    Not(Box<Guard>),
    And(Box<[Guard; 2]>),
    Or(Box<[Guard; 2]>),
}

impl Guard {
    fn random(random: &mut Rng, may_write: bool, depth: u8) -> Self {
        let mention = |random: &mut Rng, variable| Mention { variable, is_primed: may_write && random.bool() };
        match random.u8(..8) {
            0 if depth > 0 => Self::And([(); 2].map(|()| Self::random(random, may_write, depth - 1)).into()),
            1 if depth > 0 => Self::Or([(); 2].map(|()| Self::random(random, may_write, depth - 1)).into()),
            2 => Self::Flag(mention(random, FLAG)),
            _ => {
                let comparisons: [Comparison; 6] = [
                    ("<", i32::lt),
                    ("<=", i32::le),
                    ("==", i32::eq),
                    ("!=", i32::ne),
                    (">=", i32::ge),
                    (">", i32::gt),
                ];
                let factors =
                    pick(random, &[&[1][..], &[1], &[1, -1], &[1, -1], &[1, 1], &[2, -1], &[2, -3], &[1, 1, -2]]);
                let term = |&factor| {
                    let variable = random.usize(..FLAG);
                    (factor, mention(random, variable))
                };
                Self::Compare(factors.iter().map(term).collect(), pick(random, &comparisons), random.i32(0..3))
            }
        }
    }

    fn holds(&self, before: Values, after: Values) -> bool {
        let value = |it: &Mention| if it.is_primed { after[it.variable] } else { before[it.variable] };
        match self {
            Self::Flag(flag) => value(flag) == 1,
            Self::Compare(terms, (_, compare), number) => {
                compare(&terms.iter().map(|(factor, mention)| factor * value(mention)).sum(), number)
            }
            Self::Not(inner) => !inner.holds(before, after),
            Self::And(parts) => parts.iter().all(|part| part.holds(before, after)),
            Self::Or(parts) => parts.iter().any(|part| part.holds(before, after)),
        }
    }

    fn writes(&self, variable: usize) -> bool {
        let is_write = |it: &Mention| it.is_primed && it.variable == variable;
        match self {
            Self::Flag(flag) => is_write(flag),
            Self::Compare(terms, ..) => terms.iter().any(|(_, mention)| is_write(mention)),
            Self::Not(inner) => inner.writes(variable),
            Self::And(parts) | Self::Or(parts) => parts.iter().any(|part| part.writes(variable)),
        }
    }
}

impl fmt::Display for Guard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = |it: &Mention| format!("{}{}", NAMES[it.variable], if it.is_primed { "'" } else { "" });
        match self {
            Self::Flag(flag) => write!(out, "({} == true)", name(flag)),
            Self::Compare(terms, (sign, _), number) => {
                let terms =
                    Vec::from_iter(terms.iter().map(|(factor, mention)| format!("{factor} * {}", name(mention))));
                write!(out, "({} {sign} {number})", terms.join(" + "))
            }
            Self::Not(inner) => write!(out, "!{inner}"),
            Self::And(parts) => write!(out, "({} && {})", parts[0], parts[1]),
            Self::Or(parts) => write!(out, "({} || {})", parts[0], parts[1]),
        }
    }
}

struct Transition {
    inputs: Vec<usize>,
    outputs: Vec<usize>,
    guard: Option<Guard>,
    /// It is named in `writeVariable`.
    listed: Option<usize>,
}

struct Net {
    places: usize,
    transitions: Vec<Transition>,
    ranges: [RangeInclusive<i32>; 3],
    is_cyclic: bool,
}

impl Net {
    fn random(random: &mut Rng) -> Self {
        let mut range = || pick(random, &[0, 0, 0, 1, -1])..=random.i32(2..5);
        let mut net = Self {
            places: 3,
            transitions: Vec::new(),
            ranges: [range(), range(), 0..=1],
            is_cyclic: random.u8(..3) == 0,
        };
        net.add(&[START], &[2], None, Some(0));
        let blocks = random.usize(1..5);
        net.add_blocks(random, 2, END, blocks);
        if net.is_cyclic {
            net.add(&[END], &[START], None, Some(random.usize(1..3)));
        }
        net
    }

    fn add(&mut self, inputs: &[usize], outputs: &[usize], guard: Option<Guard>, listed: Option<usize>) {
        self.transitions.push(Transition { inputs: inputs.into(), outputs: outputs.into(), guard, listed });
    }

    fn fresh<const N: usize>(&mut self) -> [usize; N] {
        self.places += N;
        std::array::from_fn(|index| self.places - N + index)
    }

    fn add_blocks(&mut self, random: &mut Rng, from: usize, to: usize, blocks: usize) {
        if blocks == 0 {
            let guard = random.bool().then(|| Guard::random(random, true, 1));
            return self.add(&[from], &[to], guard, random.bool().then(|| random.usize(..3)));
        }
        let (first, test) = (random.usize(..blocks), Guard::random(random, false, 2));
        let other = if random.u8(..5) == 0 { Guard::random(random, true, 1) } else { Guard::Not(test.clone().into()) };
        let parts = match random.u8(..4) {
            0 => {
                let [middle] = self.fresh();
                [(from, middle), (middle, to)]
            }
            1 => {
                let [left, right] = self.fresh();
                self.add(&[from], &[left], Some(test), None);
                self.add(&[from], &[right], Some(other), None);
                [(left, to), (right, to)]
            }
            2 => {
                let [left, right, left_done, right_done] = self.fresh();
                self.add(&[from], &[left, right], None, None);
                self.add(&[left_done, right_done], &[to], None, None);
                [(left, left_done), (right, right_done)]
            }
            _ => {
                let [again, tried] = self.fresh();
                self.add(&[tried], &[to], Some(test), None);
                self.add(&[tried], &[again], random.bool().then_some(other), None);
                [(from, again), (again, tried)]
            }
        };
        for ((from, to), blocks) in parts.into_iter().zip([first, blocks - 1 - first]) {
            self.add_blocks(random, from, to, blocks);
        }
    }

    fn text(&self) -> String {
        let mut text = String::from("<pnml><net id='n'>\n");
        for place in 0..self.places {
            let marking = match place {
                START => "<initialMarking><text>1</text></initialMarking>",
                END if !self.is_cyclic => "<finalMarking><text>1</text></finalMarking>",
                _ => "",
            };
            let _ = writeln!(text, "<place id='p{place}'>{marking}</place>");
        }
        for (id, Transition { inputs, outputs, guard, listed }) in self.transitions.iter().enumerate() {
            let guard =
                guard.as_ref().map_or(String::new(), |it| it.to_string().replace('&', "&amp;").replace('<', "&lt;"));
            let listed = listed.map_or(String::new(), |it| format!("<writeVariable>{}</writeVariable>", NAMES[it]));
            let _ = write!(text, "<transition id='t{id}' guard=\"{guard}\">{listed}</transition>");
            text.extend(inputs.iter().map(|place| format!("<arc source='p{place}' target='t{id}'/>")));
            text.extend(outputs.iter().map(|place| format!("<arc source='t{id}' target='p{place}'/>")));
            text += "\n";
        }
        text += "<variables>\n";
        for (name, range) in NAMES.iter().zip(&self.ranges[..FLAG]) {
            let bounds = format!("minValue='{}' maxValue='{}'", range.start(), range.end());
            let _ = writeln!(text, "<variable type='java.lang.Integer' {bounds}><name>{name}</name></variable>");
        }
        text + "<variable type='java.lang.Boolean'><name>flag</name></variable></variables></net></pnml>"
    }

    /// The values that there can be after a firing.
    fn outcomes(&self, Transition { guard, listed, .. }: &Transition, before: Values) -> Vec<Values> {
        let mut all = vec![before];
        for variable in (0..3).filter(|&it| *listed == Some(it) || guard.as_ref().is_some_and(|guard| guard.writes(it)))
        {
            let with = |mut values: Values, value| {
                values[variable] = value;
                values
            };
            all =
                all.iter().flat_map(|&values| self.ranges[variable].clone().map(move |it| with(values, it))).collect();
        }
        all.retain(|&after| guard.as_ref().is_none_or(|guard| guard.holds(before, after)));
        all
    }

    /// Whether each check holds.
    fn truths(&self) -> [(Check, bool); 4] {
        // No place ever has two tokens, so a marking is a set of bits.
        let bits = |places: &[usize]| places.iter().map(|place| 1u64 << place).sum::<u64>();
        let mut states = vec![(bits(&[START]), [0; 3])];
        let mut known = HashMap::from([(states[0], 0)]);
        let (mut sources, mut enabled) = (vec![Vec::new()], Vec::<Vec<usize>>::new());
        while let Some(&(marking, before)) = states.get(enabled.len()) {
            let mut fired = Vec::new();
            for (id, transition) in self.transitions.iter().enumerate().filter(|it| bits(&it.1.inputs) & !marking == 0)
            {
                for after in self.outcomes(transition, before) {
                    let next = (marking - bits(&transition.inputs) + bits(&transition.outputs), after);
                    let target = *known.entry(next).or_insert_with(|| {
                        states.push(next);
                        sources.push(Vec::new());
                        states.len() - 1
                    });
                    sources[target].push(enabled.len());
                    fired.push(id);
                }
            }
            enabled.push(fired);
        }
        let (all, mut transitions) = (0..states.len(), 0..self.transitions.len());
        let is_finished = |state: usize| !self.is_cyclic && states[state].0 == bits(&[END]);
        let all_can_reach = |is_goal: &dyn Fn(usize) -> bool| {
            let mut is_able = Vec::from_iter(all.clone().map(is_goal));
            let mut pending = Vec::from_iter(all.clone().filter(|&state| is_able[state]));
            while let Some(state) = pending.pop() {
                pending.extend(sources[state].iter().filter(|&&source| !std::mem::replace(&mut is_able[source], true)));
            }
            !is_able.contains(&false)
        };
        [
            (Check::DeadlockFree, all.clone().all(|state| !enabled[state].is_empty() || is_finished(state))),
            (Check::CanFinish, all_can_reach(&is_finished)),
            (Check::NoDeadTransitions, transitions.clone().all(|id| enabled.iter().any(|fired| fired.contains(&id)))),
            (Check::Live, transitions.all(|id| all_can_reach(&|state| enabled[state].contains(&id)))),
        ]
    }
}

#[test]
fn guards_agree_with_trying_every_valuation() {
    let survey = Survey::take(200, |random, notes| {
        let net = Net::random(random);
        let truths = net.truths();
        let trial = Trial::new(&net.text(), "", TokenOrder::Fifo, &truths.map(|it| it.0), notes).varied(random, notes);
        let report = trial.with_symbols(notes);
        for (check, holds) in truths {
            compare(report.check(check.name()).unwrap(), verdict(holds), Doubt::Fails, notes);
        }
    });
    survey.assert_both_verdicts(10, &["deadlock-free", "can-finish", "no-dead-transitions"]);
    survey.assert_both_verdicts(3, &["live"]);
}
