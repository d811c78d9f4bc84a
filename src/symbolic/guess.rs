//! Changes to values that might make an opaque term come out differently. They are drawn from what
//! the expressions mention: their paths, their literals, and the numbers next to their bounds.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use fastrand::Rng;
use jiff::civil::DateTime;

use super::valuation::{Valuation, spell};
use super::variable::{Aspect, Atom, Root, Sort, Subject, Symbol, Variable};
use crate::model::Calendar;
use crate::xpath::{Field, Value, parse_number, spell_number};

/// Texts of kinds that functions are often applied to.
const SAMPLES: [&str; 8] = ["", " ", "a", "b", "A", " a b ", "abcdef", "2000-01-01"];
const MAX_REPEATS: usize = 200;

/// A node that can be given a text.
#[derive(Clone)]
struct Knob {
    symbol: Symbol,
    path: Vec<Field>,
    sort: Sort,
    /// A term may look at how many of it there are.
    may_repeat: bool,
}

pub struct Guesses<'a> {
    random: Rng,
    knobs: BTreeMap<&'a Atom, Vec<Knob>>,
    literals: Vec<String>,
}

impl<'a> Guesses<'a> {
    pub fn new(atoms: &'a [Atom]) -> Self {
        let (mut knobs, mut literals) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
        for atom in atoms {
            literals.insert(spell(atom.bound()));
            for variable in atom.unknowns() {
                if let Variable::Literal(text) | Variable::Of(_, Aspect::Has(_, text)) = variable {
                    literals.insert(text.to_string());
                }
            }
            for subject in atom.unknowns().flat_map(Variable::subjects) {
                gather(subject, &[], false, knobs.entry(atom).or_default(), &mut literals);
            }
        }
        // A list such as 'DE FR IT' is searched for its members.
        let members = literals.iter().flat_map(|text| text.split([' ', ',', ';', '|']));
        let members = Vec::from_iter(members.filter(|member| !member.is_empty()).map(String::from));
        literals.extend(members);
        Self { random: Rng::with_seed(0), knobs, literals: literals.into_iter().collect() }
    }

    /// Changes some of what a failing atom depends on. Later rounds are bolder.
    pub fn change(&mut self, values: &Valuation, failing: &[&Atom], round: usize) -> Valuation {
        let mut changed = values.clone();
        let knobs = self.random.choice(failing).and_then(|&atom| self.knobs.get(atom)).cloned().unwrap_or_default();
        let only = self.random.choice(0..knobs.len()).filter(|_| self.random.u8(..3) > 0);
        for (_, knob) in knobs.iter().enumerate().filter(|&(index, _)| only.is_none_or(|only| only == index)) {
            let value = changed.0.entry(knob.symbol).or_insert(Value::text(""));
            let present = value.parts(&knob.path).first().map(Value::string_value).unwrap_or_default();
            let text = match knob.sort.calendar {
                Some(calendar) => self.moment(calendar),
                None if round >= 16 && self.random.u8(..6) == 0 => self.overwritten(&present),
                None => self.text(round),
            };
            let is_odd_spelling = parse_number(&text).is_some_and(|number| spell_number(number) != text);
            let is_too_odd = knob.sort.is_integer || (knob.sort.is_number == Some(true) && text.trim() != text);
            if !knob.sort.admits(&text) || (is_odd_spelling && is_too_odd && !self.literals.contains(&text)) {
                continue;
            }
            let mut content = value.to_content();
            if knob.path.iter().any(|field| matches!(field, Field::Element(_)))
                && content.text() == Sort::default().plainest()
            {
                content.put(&[], 0, "");
            }
            let (shared, times) = match self.random.u8(..6) {
                0 | 1 if knob.may_repeat => (self.random.usize(..=knob.path.len()), 1),
                2 if knob.may_repeat => (0, self.amount()),
                _ => (knob.path.len(), 1),
            };
            (0..times).for_each(|_| content.put(&knob.path, shared, &text));
            *value = content.into();
        }
        changed
    }

    fn literal(&mut self) -> String {
        self.random.choice(&self.literals).cloned().unwrap_or_default()
    }

    fn near_literal(&mut self) -> f64 {
        parse_number(&self.literal()).unwrap_or(0.0) + f64::from(self.random.i8(-1..=1))
    }

    fn amount(&mut self) -> usize {
        (self.near_literal() as usize).clamp(1, MAX_REPEATS)
    }

    /// With something else at one position, which `substring` may look at.
    fn overwritten(&mut self, text: &str) -> String {
        let (start, part) =
            (self.amount() - 1, if self.random.bool() { self.literal() } else { spell_number(self.near_literal()) });
        let head = text.chars().chain(std::iter::repeat('0')).take(start);
        head.chain(part.chars()).chain(text.chars().skip(start + part.chars().count())).collect()
    }

    /// Its fields come from the literals, which may also run them together, as 20260131 does.
    fn moment(&mut self, calendar: Calendar) -> String {
        let digits = format!("{:08}", self.near_literal().abs() as u64);
        let mut field = |run_together: Option<&str>, range: RangeInclusive<i16>| {
            let own = run_together.and_then(|digits| digits.parse().ok()).filter(|_| self.random.u8(..4) > 0);
            let candidates = own.into_iter().chain([self.near_literal() as i16]);
            Vec::from_iter(candidates)
                .into_iter()
                .find(|it| range.contains(it))
                .unwrap_or(range.start() + self.random.i16(0..2))
        };
        let date =
            (field(digits.get(..4), 2000..=9999), field(digits.get(4..6), 1..=12), field(digits.get(6..8), 1..=31));
        let (hour, minute) = (field(None, 0..=23), field(None, 0..=59));
        let moment = DateTime::new(date.0, date.1 as i8, date.2 as i8, hour as i8, minute as i8, 0, 0);
        moment.map_or_else(|_| calendar.samples().take(1).collect(), |moment| calendar.spell(moment))
    }

    fn text(&mut self, round: usize) -> String {
        let reach = 3 + (round * round / 400) as i32;
        match self.random.u8(..if round < 16 { 5 } else { 16 }) {
            0 | 1 => self.random.i32(0..=reach).to_string(),
            2 => spell_number(self.near_literal().abs()),
            3 if round < 16 => self.literal(),
            3 => spell_number(self.near_literal()),
            4 => self.literal(),
            5 => self.random.i32(-reach..=reach).to_string(),
            6 => spell_number(f64::from(self.random.i32(-reach..=reach)) / 4.0),
            7 => spell_number(self.near_literal() * self.near_literal()),
            8 => spell_number(self.near_literal().abs().sqrt().round()),
            9 => self.literal() + &self.literal(),
            10 => self.literal() + &self.literal() + &self.literal(),
            11 => self.random.choice(["x", "1", " "]).unwrap_or_default().repeat(self.amount() - 1) + &self.literal(),
            12 => "x".to_owned() + &self.literal() + self.random.choice(["", "x"]).unwrap_or_default(),
            13 => " ".to_owned() + &self.literal(),
            14 => self.moment(Calendar::Date),
            _ => self.random.choice(SAMPLES).unwrap_or_default().into(),
        }
    }
}

/// The knobs for the part of a subject at `below`.
fn gather(
    subject: &Arc<Subject>,
    below: &[Field],
    in_term: bool,
    knobs: &mut Vec<Knob>,
    literals: &mut BTreeSet<String>,
) {
    let path = [&subject.path[..], below].concat();
    match &subject.root {
        Root::Symbol(symbol) => {
            let sort = if below.is_empty() { subject.sort } else { Sort { is_number: Some(false), ..Sort::default() } };
            knobs.push(Knob { symbol: *symbol, path, sort, may_repeat: in_term && !below.is_empty() });
        }
        Root::Term(function, arguments) => {
            let hints = function.hints(literals.iter().cloned());
            literals.extend(hints.literals);
            literals.extend(arguments.iter().filter_map(|token| Some(token.known()?.string_value())));
            for (index, inner) in &hints.paths {
                if let Some(argument) = arguments[*index].subject() {
                    gather(argument, inner, true, knobs, literals);
                    if !path.is_empty() {
                        gather(argument, &[&inner[..], &path].concat(), true, knobs, literals);
                    }
                }
            }
        }
    }
}
