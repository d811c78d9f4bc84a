//! Checks the types in a guard, and translates it to XPath.
//!
//! It is a shunting-yard parser, since mined guards nest their brackets too deep for recursion.

use std::ops::Range;
use std::sync::Arc;

use super::lexer::{Guard, Lexeme, Lexer, Token};
use super::term::{Binding, Infix, Term};
use super::variables::{Declared, Type};
use crate::budget::checkpoint;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::DataGuard;
use crate::words::brief;
use crate::xpath::Expression;

const LONGEST: usize = 64 << 10;
/// The limit of any expression. It is kept at each step, since each copies the text so far.
const LONGEST_XPATH: usize = 16 << 10;

/// Its `writes` are the variables that it mentions after the firing, perhaps more than once.
pub fn parse(guard: Guard, lexer: &Lexer, variables: &[Declared]) -> Fallible<DataGuard> {
    if guard.text.len() > LONGEST {
        return Diagnostic::error("input-limit", "the guard is longer than 64 KiB").at(guard.span).fail();
    }
    let lexemes = lexer.split(guard)?;
    let mut writes = Vec::new();
    for lexeme in &lexemes {
        if let Token::Variable(mention) = lexeme.token
            && mention.is_after
        {
            writes.push(mention.global);
        }
    }
    let xpath = translate(guard, &lexemes, variables)?;
    if xpath == Term::truth(true).xpath {
        return Ok(DataGuard { test: None, writes });
    }
    let mut test = Expression::parse(&xpath, guard.span, &Arc::default()).map_err(|mut error| {
        debug_assert_eq!(error.code, "input-limit", "`{xpath}` must be XPath");
        error.message = format!("when this guard is translated to XPath, {}", error.message);
        error
    })?;
    test.text = guard.respelled(&lexemes, |_| None);
    Ok(DataGuard { test: Some(test), writes })
}

fn translate(guard: Guard, lexemes: &[Lexeme], variables: &[Declared]) -> Fallible<String> {
    if lexemes.is_empty() {
        return Ok(Term::truth(true).xpath);
    }
    let mut parser = Parser { guard, variables, terms: Vec::new(), waiting: Vec::new(), wants_term: true };
    for lexeme in lexemes {
        if parser.wants_term { parser.begin_term(lexeme)? } else { parser.follow_term(lexeme)? }
    }
    parser.finish()
}

#[derive(Clone, Copy)]
enum Operator {
    Bracket,
    Not(Binding),
    Minus,
    Infix(Infix),
}

struct Parser<'p> {
    guard: Guard<'p>,
    variables: &'p [Declared],
    terms: Vec<Term>,
    /// The operators whose last operand is not complete yet, and where they are.
    waiting: Vec<(Operator, Range<usize>)>,
    wants_term: bool,
}

impl Parser<'_> {
    fn begin_term(&mut self, Lexeme { token, bytes }: &Lexeme) -> Fallible<()> {
        let term = match token {
            Token::Variable(mention) => Term::variable(*mention, self.variables[mention.global].kind),
            Token::Number(number) => Term::number(*number),
            Token::Text(text) => Term::text(text),
            Token::Truth(truth) => Term::truth(*truth),
            Token::Symbol(symbol) => {
                let operator = match *symbol {
                    "(" => Operator::Bracket,
                    "!" => Operator::Not(Binding::Prefix),
                    "not" => Operator::Not(Binding::Not),
                    "-" => Operator::Minus,
                    _ => return self.expected("a variable or a value", bytes).fail(),
                };
                self.waiting.push((operator, bytes.clone()));
                return Ok(());
            }
        };
        self.terms.push(term);
        self.wants_term = false;
        Ok(())
    }

    fn follow_term(&mut self, Lexeme { token, bytes }: &Lexeme) -> Fallible<()> {
        match token {
            Token::Symbol(")") => {
                self.apply_down_to(Binding::Or)?;
                if self.waiting.pop().is_none() {
                    return self.guard.error("this guard has a `)` that closes nothing", bytes.clone()).fail();
                }
            }
            Token::Symbol(symbol) if let Some(infix) = Infix::of(symbol) => {
                self.apply_down_to(infix.binding)?;
                self.waiting.push((Operator::Infix(infix), bytes.clone()));
                self.wants_term = true;
            }
            _ => return self.expected("an operator", bytes).fail(),
        }
        Ok(())
    }

    fn finish(mut self) -> Fallible<String> {
        let end = self.guard.text.len();
        if self.wants_term {
            return self.guard.error("this guard ends where a variable or a value is needed", end..end).fail();
        }
        self.apply_down_to(Binding::Or)?;
        if let Some((_, bracket)) = self.waiting.pop() {
            return self.guard.error("this guard has a `(` that is not closed", bracket).fail();
        }
        let whole = self.take_term();
        if whole.kind != Type::Boolean {
            let message = format!("a guard must be true or false, but this is {}", whole.description());
            return self.guard.error(message, 0..end).help("compare it with something").fail();
        }
        Ok(whole.xpath)
    }

    /// Applies the waiting operators that bind at least so tightly, up to the innermost open bracket.
    fn apply_down_to(&mut self, loosest: Binding) -> Fallible<()> {
        while let Some((operator, bytes)) = self.waiting.last().cloned() {
            checkpoint();
            let applied = match operator {
                Operator::Not(binding) if binding >= loosest => self.apply_prefix(Term::denied, bytes)?,
                Operator::Minus => self.apply_prefix(Term::negative, bytes)?,
                Operator::Infix(infix) if infix.binding >= loosest => self.apply_infix(infix, bytes)?,
                _ => break,
            };
            if applied.xpath.len() > LONGEST_XPATH {
                let message = "when this guard is translated to XPath, it is longer than 16 KiB";
                return Diagnostic::error("input-limit", message).at(self.guard.span).fail();
            }
            self.waiting.pop();
            self.terms.push(applied);
        }
        Ok(())
    }

    fn apply_prefix(&mut self, apply: fn(&Term) -> Option<Term>, bytes: Range<usize>) -> Fallible<Term> {
        let operand = self.take_term();
        apply(&operand).ok_or_else(|| self.mismatch(operand.description(), bytes).into())
    }

    fn apply_infix(&mut self, infix: Infix, bytes: Range<usize>) -> Fallible<Term> {
        let (right, left) = (self.take_term(), self.take_term());
        match (left.joined(infix, &right), left.kind, right.kind) {
            (Some(joined), ..) => Ok(joined),
            (None, Type::Date, Type::Text) | (None, Type::Text, Type::Date) => {
                self.guard.unsupported("a date that is written as a text", bytes).fail()
            }
            (None, ..) => self.mismatch(&format!("{} and {}", left.description(), right.description()), bytes).fail(),
        }
    }

    fn take_term(&mut self) -> Term {
        self.terms.pop().expect("terms and operators alternate")
    }

    fn mismatch(&self, operands: &str, bytes: Range<usize>) -> Diagnostic {
        let operator = &self.guard.text[bytes.clone()];
        self.guard.error(format!("this guard applies `{operator}` to {operands}"), bytes)
    }

    fn expected(&self, what: &str, bytes: &Range<usize>) -> Diagnostic {
        let found = brief(&self.guard.text[bytes.clone()]);
        self.guard.error(format!("this guard has `{found}` where {what} is needed"), bytes.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Domain, Global};
    use crate::source::Span;
    use crate::xpath::Value;

    const VARIABLES: [(&str, Type); 5] =
        [("x", Type::Real), ("ok", Type::Boolean), ("s", Type::Text), ("x y", Type::Integer), ("org:role", Type::Text)];

    fn xpath(text: &str) -> String {
        let span = Span::detached("test", text);
        let variables = VARIABLES.map(|(name, kind)| {
            let global =
                Global { name: name.into(), span: span.clone(), domain: Domain::Text, initial: Value::text("") };
            Declared { global, kind }
        });
        let (guard, lexer) = (Guard { text, span: &span }, Lexer::new(VARIABLES.iter().map(|(name, _)| *name)));
        assert!(parse(guard, &lexer, &variables).is_ok(), "{text}");
        translate(guard, &lexer.split(guard).unwrap(), &variables).unwrap()
    }

    #[test]
    fn a_guard_becomes_xpath_with_only_the_brackets_that_it_needs() {
        for (guard, expected) in [
            ("", "true()"),
            ("((TRUE))", "true()"),
            ("(x' <= (x + 1.0E7))", "number($after0) <= number($before0) + 10000000"),
            ("x_w>x_r*2.5e-1", "number($after0) > number($before0) * 0.25"),
            ("x-(1-2)-3 == -(x/2)", "number($before0) - (1 - 2) - 3 = -(number($before0) div 2)"),
            ("--1 < (1+2)*3", "-(-1) < (1 + 2) * 3"),
            ("ok && !ok'", "($before1 = 'true') and not(($after1 = 'true'))"),
            ("ok_w == False", "($after1 = 'true') = false()"),
            ("((1<2)&&((2<3)&&(3<4)))||(4<5)", "1 < 2 and 2 < 3 and 3 < 4 or 4 < 5"),
            ("1<2 && (2<3 || 3<4)", "1 < 2 and (2 < 3 or 3 < 4)"),
            ("not 1 == 2 and true", "not(1 = 2) and true()"),
            ("x y' > x", "number($after3) > number($before0)"),
            ("org:role != s'", "$before4 != $after2"),
            (r#"s'=='NIL' || s=="it's""#, r#"$after2 = 'NIL' or $before2 = "it's""#),
            (r#"s == "a'b\"c""#, r#"$before2 = concat('a', "'", 'b"c')"#),
        ] {
            assert_eq!(xpath(guard), expected);
        }
    }

    #[test]
    fn a_long_chain_in_brackets_is_flat() {
        let guard = format!("{}1<2{}", "(".repeat(500), "&&(1<2))".repeat(500));
        assert_eq!(xpath(&guard), ["1 < 2"; 501].join(" and "));
    }
}
