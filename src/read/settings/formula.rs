//! Parses the operators of a formula of CTL or LTL.

use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::{Comparison, Formula, Goal, MAX_OPERATORS, Model, Pairing, Probe, Runs, TransitionId};
use crate::source::Span;
use crate::words;
use crate::xpath::Namespaces;

pub const PATTERN_WORDS: [&str; 4] = ["never", "before", "leads", "most"];
const DEEPEST: usize = 100;

/// What becomes of a `U` after a formula. Directly inside `A[…]`, it is left to the brackets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    Taken,
    Left,
}

/// A requirement as it stands in its file or flag.
#[derive(Clone, Copy)]
pub struct Stated<'s> {
    pub text: &'s str,
    pub span: &'s Span,
    pub namespaces: &'s Namespaces,
}

pub struct Parser<'p> {
    pub model: &'p Model,
    pub goal: &'p Goal,
    pub text: &'p str,
    pub span: &'p Span,
    pub namespaces: &'p Namespaces,
    /// Those of earlier requirements too.
    pub probes: &'p mut Vec<Probe>,
    pub at: usize,
    depth: usize,
    /// Each temporal operator so far, and where it is.
    pub operators: Vec<(Runs, char, Range<usize>)>,
    pub running: Vec<(TransitionId, Span)>,
    pub comparisons: Vec<Comparison>,
    pub pairing: Option<Pairing>,
    /// In a pattern there are no temporal operators, and a bare ID is an atom.
    pub is_pattern: bool,
}

impl<'p> Parser<'p> {
    pub fn new(stated: Stated<'p>, model: &'p Model, goal: &'p Goal, probes: &'p mut Vec<Probe>) -> Self {
        let Stated { text, span, namespaces } = stated;
        Self {
            model,
            goal,
            text,
            span,
            namespaces,
            probes,
            at: 0,
            depth: 0,
            operators: Vec::new(),
            running: Vec::new(),
            comparisons: Vec::new(),
            pairing: None,
            is_pattern: false,
        }
    }

    pub fn span(&self, bytes: Range<usize>) -> Span {
        self.span.part(self.text, bytes)
    }

    pub fn error(&self, message: impl Into<String>, bytes: Range<usize>) -> Diagnostic {
        Diagnostic::error("bad-formula", message).at(&self.span(bytes))
    }

    pub fn rest(&mut self) -> &'p str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    pub fn peek_word(&mut self) -> &'p str {
        let rest = self.rest();
        let ends_word = |&(at, character): &(usize, char)| {
            let is_hyphen = character == '-' && self.is_pattern && at > 0 && !rest[at..].starts_with("->");
            let is_accent = character.width() == Some(0);
            !(character.is_alphanumeric() || "_.".contains(character) || is_hyphen || is_accent)
        };
        &rest[..rest.char_indices().find(ends_word).map_or(rest.len(), |(at, _)| at)]
    }

    /// Takes a word or a symbol, if it is next.
    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = if token.starts_with(char::is_alphabetic) {
            self.peek_word() == token
        } else {
            self.rest().starts_with(token)
        };
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Fallible<()> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")).fail() }
    }

    pub fn expected(&mut self, what: &str) -> Diagnostic {
        let length = self.peek_word().len().max(self.rest().chars().next().map_or(0, char::len_utf8));
        let found = match &self.text[self.at..self.at + length] {
            "" => "the formula ends".into(),
            found => format!("there is `{}`", words::brief(found)),
        };
        self.error(format!("{what} is needed here, but {found}"), self.at..self.at + length)
    }

    pub fn implication(&mut self, until: Until) -> Fallible<Formula> {
        let mut parts = vec![self.conjunction(until)?];
        while self.eat("||") || self.eat("|") {
            parts.push(self.conjunction(until)?);
        }
        let premise = Formula::disjunction(parts);
        if !self.eat("->") {
            return Ok(premise);
        }
        Ok(Formula::disjunction([!premise, self.nested(|this| this.implication(until))?]))
    }

    fn conjunction(&mut self, until: Until) -> Fallible<Formula> {
        let mut parts = vec![self.until(until)?];
        while self.eat("&&") || self.eat("&") {
            parts.push(self.until(until)?);
        }
        Ok(Formula::conjunction(parts))
    }

    fn until(&mut self, until: Until) -> Fallible<Formula> {
        let holding = self.nested(Self::unary)?;
        if until == Until::Left || self.is_pattern || !self.eat("U") {
            return Ok(holding);
        }
        self.note_operator(Runs::This, 'U', self.at - 1..self.at)?;
        Ok(Formula::until(Runs::This, holding, self.until(until)?))
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        if self.depth == DEEPEST {
            let error = Diagnostic::error("input-limit", format!("the formula nests more than {DEEPEST} deep"));
            return error.at(&self.span(self.at..self.at)).fail();
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn note_operator(&mut self, runs: Runs, operator: char, bytes: Range<usize>) -> Fallible<()> {
        if self.operators.len() == MAX_OPERATORS {
            let message = format!("a formula can have at most {MAX_OPERATORS} temporal operators");
            return Diagnostic::error("input-limit", message).at(&self.span(bytes)).fail();
        }
        if self.operators.first().is_some_and(|first| (first.0 == Runs::This) != (runs == Runs::This)) {
            let help = "in CTL every operator has `A` or `E`, as in `AG EF p`; in LTL none has, as in `G F p`";
            return self.error("this formula mixes CTL and LTL", bytes).help(help).fail();
        }
        self.operators.push((runs, operator, bytes));
        Ok(())
    }

    fn unary(&mut self) -> Fallible<Formula> {
        if self.eat("!") {
            return Ok(!self.nested(Self::unary)?);
        }
        let (word, from) = (self.peek_word(), self.at);
        if self.is_pattern || word.is_empty() || !word.chars().all(|letter| "AEFGX".contains(letter)) {
            return self.primary();
        }
        let runs = match &word[..1] {
            "A" => Runs::Every,
            "E" => Runs::Some,
            _ => Runs::This,
        };
        self.at += usize::from(runs != Runs::This);
        let Some(operator) = self.rest().chars().next().filter(|letter| "FGX[(".contains(*letter)) else {
            return self.expected("`G`, `F`, `X` or `[`").fail();
        };
        self.at += 1;
        self.note_operator(runs, operator, from..self.at)?;
        Ok(match operator {
            'F' => Formula::eventually(runs, self.nested(Self::unary)?),
            'G' => Formula::always(runs, self.nested(Self::unary)?),
            'X' => Formula::next(runs, self.nested(Self::unary)?),
            _ => {
                let holding = self.implication(Until::Left)?;
                self.expect("U")?;
                let goal = self.implication(Until::Left)?;
                self.expect(if operator == '[' { "]" } else { ")" })?;
                Formula::until(runs, holding, goal)
            }
        })
    }

    pub fn number(&mut self, what: &str) -> Fallible<u64> {
        let word = self.peek_word();
        if !word.starts_with(|first: char| first.is_ascii_digit()) {
            return self.expected(what).fail();
        }
        self.at += word.len();
        crate::read::xml::count(word, "a number", || self.span(self.at - word.len()..self.at))
    }
}
