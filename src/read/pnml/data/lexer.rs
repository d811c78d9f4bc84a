//! Splits a guard into tokens. The declared names guide it, since they may hold spaces and colons.

use std::collections::BTreeSet;
use std::ops::Range;

use hashbrown::HashMap;

use crate::budget::checkpoint;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::read::pnml::unsupported;
use crate::source::Span;
use crate::words::brief;

/// The longer of two that begin alike comes first.
const SYMBOLS: [&str; 16] = ["&&", "||", "==", "!=", "<=", ">=", "<", ">", "=", "!", "+", "-", "*", "/", "(", ")"];

#[derive(Clone, Copy)]
pub struct Mention {
    pub global: usize,
    pub is_after: bool,
}

pub enum Token {
    Variable(Mention),
    Number(f64),
    Text(String),
    Truth(bool),
    Symbol(&'static str),
}

pub struct Lexeme {
    pub token: Token,
    pub bytes: Range<usize>,
}

/// A guard as it stands in its file.
#[derive(Clone, Copy)]
pub struct Guard<'g> {
    pub text: &'g str,
    pub span: &'g Span,
}

impl Guard<'_> {
    pub fn error(self, message: impl Into<String>, bytes: Range<usize>) -> Diagnostic {
        Diagnostic::error("bad-guard", message).at(&self.span.part(self.text, bytes))
    }

    /// For what other tools can evaluate, so that it is no mistake.
    pub fn unsupported(self, what: &str, bytes: Range<usize>) -> Diagnostic {
        unsupported(format!("{what} in a guard is not supported")).at(&self.span.part(self.text, bytes))
    }

    /// The guard on one line, with each token for which `spelling` has one in a new spelling.
    pub fn respelled(self, lexemes: &[Lexeme], spelling: impl Fn(&Token) -> Option<String>) -> String {
        let (mut line, mut end) = (String::new(), None);
        for Lexeme { token, bytes } in lexemes {
            if end.is_some_and(|end| end < bytes.start) {
                line.push(' ');
            }
            line += spelling(token).as_deref().unwrap_or(&self.text[bytes.clone()]);
            end = Some(bytes.end);
        }
        line
    }
}

pub struct Lexer {
    spellings: HashMap<String, Mention>,
    lengths: BTreeSet<usize>,
}

impl Lexer {
    /// A declared name wins over another's spelling, as `x_r` does over that of `x`.
    pub fn new<'n>(names: impl Iterator<Item = &'n str> + Clone) -> Self {
        let mut spellings = HashMap::new();
        for (suffix, is_after) in [("", false), ("'", true), ("_r", false), ("_w", true)] {
            for (global, name) in names.clone().enumerate() {
                spellings.entry(format!("{name}{suffix}")).or_insert(Mention { global, is_after });
            }
        }
        Self { lengths: spellings.keys().map(String::len).collect(), spellings }
    }

    pub fn split(&self, guard: Guard) -> Fallible<Vec<Lexeme>> {
        let (mut lexemes, mut rest) = (Vec::new(), guard.text.trim_start());
        while !rest.is_empty() {
            checkpoint();
            let at = guard.text.len() - rest.len();
            let (token, length) = self.token(guard, at)?;
            lexemes.push(Lexeme { token, bytes: at..at + length });
            rest = rest[length..].trim_start();
        }
        Ok(lexemes)
    }

    /// The token that begins here, and its length.
    fn token(&self, guard: Guard, at: usize) -> Fallible<(Token, usize)> {
        let rest = &guard.text[at..];
        if let Some((mention, length)) = self.variable(rest) {
            return Ok((Token::Variable(mention), length));
        }
        if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)) {
            return Ok((Token::Symbol(symbol), symbol.len()));
        }
        match rest.chars().next().expect("the guard goes on") {
            quote @ ('"' | '\'') => text(guard, at, quote),
            '0'..='9' | '.' => number(guard, at),
            '%' => guard.unsupported("`%`", at..at + 1).fail(),
            first if is_in_word(first) => self.word(guard, at),
            other => {
                let error = guard.error(format!("a guard cannot contain `{other}`"), at..at + other.len_utf8());
                error.help("conditions are joined with `&&` and `||`, and negated with `!`").fail()
            }
        }
    }

    fn variable(&self, rest: &str) -> Option<(Mention, usize)> {
        self.lengths.range(..=rest.len()).rev().find_map(|&length| {
            let (spelling, after) = rest.split_at_checked(length)?;
            if after.starts_with(is_in_word) {
                return None;
            }
            Some((*self.spellings.get(spelling)?, length))
        })
    }

    /// A word that is no variable.
    fn word(&self, guard: Guard, at: usize) -> Fallible<(Token, usize)> {
        let rest = &guard.text[at..];
        let (word, after) = rest.split_at(rest.find(|next| !is_in_word(next)).unwrap_or(rest.len()));
        let bytes = at..at + word.len();
        let token = match word.to_lowercase().as_str() {
            "true" => Token::Truth(true),
            "false" => Token::Truth(false),
            // pm4py evaluates guards as Python.
            "and" => Token::Symbol("&&"),
            "or" => Token::Symbol("||"),
            "not" => Token::Symbol("not"),
            "null" => return guard.unsupported("`null`", bytes).fail(),
            _ if after.trim_start().starts_with('(') => {
                return guard.unsupported(&format!("the function `{}`", brief(word)), bytes).fail();
            }
            _ => {
                let mut known: Vec<&str> = self.spellings.keys().map(String::as_str).collect();
                known.sort_unstable();
                return unknown_variable(word, &guard.span.part(guard.text, bytes), known).fail();
            }
        };
        Ok((token, word.len()))
    }
}

pub fn unknown_variable<'k>(name: &str, span: &Span, known: impl IntoIterator<Item = &'k str>) -> Diagnostic {
    Diagnostic::error("unbound-variable", format!("the net declares no variable `{}`", brief(name)))
        .at(span)
        .help("declare it in `variables`; a text needs quotes")
        .suggest(name, known)
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || "_$:".contains(character)
}

fn text(guard: Guard, at: usize, quote: char) -> Fallible<(Token, usize)> {
    let mut content = String::new();
    let mut characters = guard.text[at..].char_indices().skip(1).peekable();
    while let Some((offset, character)) = characters.next() {
        if character == quote {
            return Ok((Token::Text(content), offset + 1));
        }
        let escaped = characters.next_if(|&(_, next)| character == '\\' && "\\\"'".contains(next));
        content.push(escaped.map_or(character, |(_, next)| next));
    }
    guard.error("this guard has a quote that is not closed", at..at + 1).fail()
}

fn number(guard: Guard, at: usize) -> Fallible<(Token, usize)> {
    let rest = &guard.text[at..];
    let goes_on = |&(offset, next): &(usize, char)| {
        is_in_word(next) || next == '.' || ("+-".contains(next) && rest[..offset].ends_with(['e', 'E']))
    };
    let length = rest.char_indices().find(|next| !goes_on(next)).map_or(rest.len(), |(offset, _)| offset);
    match rest[..length].parse::<f64>() {
        Ok(number) if number.is_finite() => Ok((Token::Number(number), length)),
        _ => guard.error(format!("`{}` is not a finite number", brief(&rest[..length])), at..at + length).fail(),
    }
}
