//! Atoms as an author would write them, such as `amount = limit`.

use std::sync::Arc;

use super::theory;
use super::valuation::spell;
use super::variable::{Aspect, Atom, Root, Subject, Token, Variable};
use crate::linear::{Rational, Relation, Sum};
use crate::words;
use crate::xpath::{Field, Operator, Search, show_path};

/// Each atom that does not follow from the others. `names` are the values that have one, such as that of their place.
pub fn in_words(atoms: &[Atom], names: &[(String, Arc<Subject>)]) -> Option<Vec<String>> {
    let mut atoms = crate::linear::merged(atoms);
    for index in (0..atoms.len()).rev() {
        let atom = atoms.remove(index);
        if !theory::rules_out(&atoms, &[atom.negated()]) {
            atoms.insert(index, atom);
        }
    }
    let wording = Wording { names };
    atoms.iter().map(|atom| wording.atom(&tightened(atom))).collect()
}

/// `count(x) <= 0` reads better as `count(x) = 0`.
fn tightened(atom: &Atom) -> Atom {
    let equality = Atom::new(atom.form(), Relation::Equal, &Sum::constant(atom.bound().clone()));
    match equality {
        Ok(equal) if atom.relation() == Relation::AtMost && theory::rules_out([atom], &[equal.negated()]) => equal,
        _ => atom.clone(),
    }
}

struct Wording<'w> {
    names: &'w [(String, Arc<Subject>)],
}

impl Wording<'_> {
    fn atom(&self, atom: &Atom) -> Option<String> {
        if let [(Variable::Of(subject, aspect), _)] = atom.form().terms()
            && let Some(statement) = self.truth(subject, aspect, atom.holds(|_| Rational::ONE))
        {
            return statement;
        }
        let side = |is_left: bool| {
            let terms = atom.form().terms().iter().filter(|(_, factor)| (*factor > Rational::ZERO) == is_left);
            let add = |sum: Sum<Variable>, (variable, factor): &(Variable, Rational)| {
                sum.plus(&Sum::of(variable.clone()).times(&factor.clone().max(-factor.clone())))
            };
            terms.fold(Sum::constant(if is_left { Rational::ZERO } else { atom.bound().clone() }), add)
        };
        let relation = match atom.relation() {
            Relation::Below => "<",
            Relation::AtMost => "<=",
            Relation::Equal => "=",
            Relation::Unequal => "!=",
            Relation::AtLeast => ">=",
            Relation::Above => ">",
        };
        Some(format!("{} {relation} {}", self.sum(&side(true))?, self.sum(&side(false))?))
    }

    /// `None` unless the aspect is a truth.
    fn truth(&self, subject: &Subject, aspect: &Aspect, is_true: bool) -> Option<Option<String>> {
        let (yes, no) = match aspect {
            Aspect::IsNumber => ("is a number".into(), "is no number".into()),
            Aspect::IsTrue => ("is true".into(), "is false".into()),
            Aspect::Has(Search::StartsWith, text) => {
                (format!("starts with {}", quoted(text)), format!("does not start with {}", quoted(text)))
            }
            Aspect::Has(Search::Contains, text) => {
                (format!("contains {}", quoted(text)), format!("does not contain {}", quoted(text)))
            }
            _ => return None,
        };
        Some(self.subject(subject).map(|name| format!("{name} {}", if is_true { yes } else { no })))
    }

    fn sum(&self, sum: &Sum<Variable>) -> Option<String> {
        let mut parts = Vec::new();
        for (variable, factor) in sum.terms() {
            let name = self.variable(variable)?;
            parts.push(if factor.is_one() { name } else { format!("{} * {name}", spell(factor)) });
        }
        if parts.is_empty() || !sum.offset().is_zero() {
            parts.push(spell(sum.offset()));
        }
        Some(parts.join(" + ").replace("+ -", "- "))
    }

    fn variable(&self, variable: &Variable) -> Option<String> {
        Some(match variable {
            Variable::Of(subject, Aspect::Count) => format!("count({})", self.subject(subject)?),
            Variable::Of(subject, Aspect::Length) => format!("string-length({})", self.subject(subject)?),
            Variable::Of(subject, _) => self.subject(subject)?,
            Variable::Literal(text) => quoted(text),
            Variable::Floor(operand) => format!("floor({})", self.sum(operand)?),
            Variable::Nonlinear(operator, operands) => {
                let operand = |sum: &Sum<Variable>| {
                    self.sum(sum).map(|text| if text.contains(' ') { format!("({text})") } else { text })
                };
                let operator = match operator {
                    Operator::Divide => "div",
                    Operator::Remainder => "mod",
                    _ => "*",
                };
                format!("{} {operator} {}", operand(&operands[0])?, operand(&operands[1])?)
            }
        })
    }

    fn subject(&self, subject: &Subject) -> Option<String> {
        let within = |(name, whole): &(String, Arc<Subject>)| {
            let rest: &[Field] = subject.path.strip_prefix(&whole.path[..]).filter(|_| whole.root == subject.root)?;
            Some(name.clone() + &show_path(rest))
        };
        if let Some(name) = self.names.iter().filter_map(within).min_by_key(|name| name.matches('/').count()) {
            return Some(name);
        }
        let Root::Term(function, arguments) = &subject.root else { return None };
        let argument = |token: &Token| match token {
            Token::Known(value) => Some(words::value(&value.to_string())),
            Token::Open(inner) => self.subject(inner),
        };
        Some(function.show(&arguments.iter().map(argument).collect::<Option<Vec<_>>>()?) + &show_path(&subject.path))
    }
}

fn quoted(text: &str) -> String {
    format!("'{}'", words::brief(text))
}
