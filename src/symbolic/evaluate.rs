//! XPath on tokens of which some are symbols. Whatever depends on a symbol is asked of the branch.

use std::sync::Arc;

use super::arithmetic::Number;
use super::branch::Branch;
use super::program::{Holder, Site};
use super::variable::{Aspect, Atom, Root, Sort, Subject, Token, Variable};
use crate::dataflow::{MAX_PATH_STEPS, Obstacle};
use crate::linear::{self, Relation, Sum};
use crate::model::TokenType;
use crate::xpath::{Application, Field, Search, Sketch, Type, Unary, Value, parse_number, spell_number};

/// A loop that applies a function to its own result would make ever deeper terms.
const MAX_TERM_DEPTH: usize = 3;

enum Text {
    Known(String),
    Numeral(Sum<Variable>),
    Word(Arc<Subject>),
}

impl Branch<'_> {
    /// `tokens` has one for each of the site's variables.
    pub fn holds(&mut self, site: &Site, tokens: &[Token]) -> Result<bool, Obstacle> {
        match known_scope(site, tokens) {
            Some(scope) => Ok(site.expression.holds(&scope)?),
            None => Evaluation { branch: self, site, tokens }.truth(&site.sketch),
        }
    }

    /// The token that the site makes. With `hides_counters`, a counter's new value is a symbol even if it is known.
    pub fn compute(&mut self, site: &Site, tokens: &[Token], hides_counters: bool) -> Result<Token, Obstacle> {
        if tokens.contains(&Token::UNSEEN) {
            return Ok(Token::UNSEEN);
        }
        let shape = site.target.map_or(0, |target| self.program.shapes.of(target));
        let token = match known_scope(site, tokens) {
            Some(scope) => Token::Known(site.expression.value(&scope)?),
            None => Evaluation { branch: self, site, tokens }.token(shape)?,
        };
        let number = token.known().and_then(Value::as_number).and_then(linear::rational);
        let Some(counted) = site.counted.filter(|_| hides_counters) else { return Ok(token) };
        if let Some(number) = number {
            return Ok(self.name(&Sum::constant(number), shape));
        }
        // Whether a loop ends may depend on which way its counter moves, and widening would lose that.
        if site.sources.iter().all(|source| matches!(source, Holder::Place(_))) {
            let (old, new) = (self.number(&tokens[counted]), self.number(&token));
            let _ = self.compare(&new, Relation::Below, &old) || self.compare(&new, Relation::Above, &old);
        }
        Ok(token)
    }

    fn name(&mut self, sum: &Sum<Variable>, shape: usize) -> Token {
        let sort = Sort { is_number: Some(true), is_integer: sum.is_integer(), ..Sort::default() };
        let subject = self.fresh(shape, sort);
        self.define(Atom::new(&Variable::of(&subject, Aspect::Number), Relation::Equal, sum));
        Token::Open(subject)
    }

    /// Whether two tokens have the same text.
    pub fn are_equal(&mut self, left: &Token, right: &Token) -> bool {
        match (self.text(left), self.text(right)) {
            (Text::Known(left), Text::Known(right)) => left == right,
            (Text::Numeral(left), Text::Numeral(right)) => self.compare_sums(&left, Relation::Equal, &right),
            (Text::Word(left), Text::Word(right)) => self.is_word(&left, &Variable::of(&right, Aspect::Word)),
            (Text::Word(subject), Text::Known(text)) | (Text::Known(text), Text::Word(subject)) => {
                let is_ruled_out = subject.sort.is_number.is_none() && parse_number(&text).is_some();
                let literal = Sum::of(Variable::Literal(text.as_str().into()));
                !is_ruled_out && !Value::text(&text).is_fault() && self.is_word(&subject, &literal)
            }
            (Text::Numeral(sum), Text::Known(text)) | (Text::Known(text), Text::Numeral(sum)) => {
                let Some(subject) = left.subject().or(right.subject()) else { return false };
                self.is_numeral(subject, &sum, &text)
            }
            (Text::Numeral(_), Text::Word(_)) | (Text::Word(_), Text::Numeral(_)) => false,
        }
    }

    fn is_word(&mut self, subject: &Arc<Subject>, other: &Sum<Variable>) -> bool {
        self.decide(Atom::new(&Variable::of(subject, Aspect::Word), Relation::Equal, other))
    }

    /// A number is taken to be in its plain spelling, unless it is compared with another, such as `007`.
    fn is_numeral(&mut self, subject: &Arc<Subject>, sum: &Sum<Variable>, text: &str) -> bool {
        let Some(number) = parse_number(text) else { return false };
        let Some(exact) = linear::rational(number) else { return false };
        let length = Variable::Of(Arc::clone(subject), Aspect::Length);
        self.compare_sums(sum, Relation::Equal, &Sum::constant(exact))
            && (spell_number(number) == text
                || (self.has(subject, Aspect::Has(Search::StartsWith, text.into()))
                    && self.decide(length.compared(Relation::Equal, text.chars().count()))))
    }

    fn has(&mut self, subject: &Arc<Subject>, aspect: Aspect) -> bool {
        self.decide(Variable::Of(Arc::clone(subject), aspect).compared(Relation::AtLeast, 1))
    }

    fn is_number(&mut self, subject: &Arc<Subject>) -> bool {
        subject.sort.is_number.unwrap_or_else(|| self.has(subject, Aspect::IsNumber))
    }

    fn text(&mut self, token: &Token) -> Text {
        match token {
            Token::Known(value) => Text::Known(value.string_value()),
            Token::Open(subject) if self.is_number(subject) => Text::Numeral(Variable::of(subject, Aspect::Number)),
            Token::Open(subject) if subject.sort.is_boolean => {
                Text::Known(self.has(subject, Aspect::IsTrue).to_string())
            }
            Token::Open(subject) => Text::Word(Arc::clone(subject)),
        }
    }

    fn number(&mut self, token: &Token) -> Number {
        match token {
            Token::Known(value) => Number::Known(parse_number(&value.string_value()).unwrap_or(f64::NAN)),
            Token::Open(subject) if self.is_number(subject) => Number::Open(Variable::of(subject, Aspect::Number)),
            Token::Open(_) => Number::Known(f64::NAN),
        }
    }
}

pub fn known_scope<'s>(site: &'s Site, tokens: &'s [Token]) -> Option<Vec<(&'s str, &'s Value)>> {
    site.names.iter().zip(tokens).map(|(name, token)| Some((name.as_str(), token.known()?))).collect()
}

struct Evaluation<'e, 'b> {
    branch: &'e mut Branch<'b>,
    site: &'e Site<'e>,
    tokens: &'e [Token],
}

impl Evaluation<'_, '_> {
    fn token(&mut self, shape: usize) -> Result<Token, Obstacle> {
        let sketch = &self.site.sketch;
        Ok(match sketch.result_type() {
            Type::Boolean => Token::Known(Value::control(self.truth(sketch)?)),
            Type::Number => match self.number(sketch)? {
                Number::Known(number) => Token::Known(Value::text(&spell_number(number))),
                Number::Open(sum) => self.branch.name(&sum, shape),
            },
            Type::NodeSet | Type::String => match self.first(sketch)? {
                Token::Open(subject) if subject.depth() > MAX_TERM_DEPTH || subject.path.len() > MAX_PATH_STEPS => {
                    Token::Open(self.branch.fresh(subject.shape, Sort { is_lost: true, ..subject.sort }))
                }
                token => token,
            },
        })
    }

    fn truth(&mut self, sketch: &Sketch) -> Result<bool, Obstacle> {
        Ok(match sketch {
            Sketch::Truth(truth) => *truth,
            Sketch::Not(inner) => !self.truth(inner)?,
            Sketch::Unary(Unary::Boolean, inner) => self.truth(inner)?,
            Sketch::All(parts) => !self.is_any(parts, false)?,
            Sketch::Any(parts) => self.is_any(parts, true)?,
            Sketch::Comparison(left, relation, right) => self.comparison(left, *relation, right)?,
            Sketch::Search(kind, parts, otherwise) => match (self.first(&parts[0])?, self.first(&parts[1])?) {
                (Token::Known(text), Token::Known(wanted)) => kind.finds(&text.string_value(), &wanted.string_value()),
                (Token::Open(subject), Token::Known(wanted)) => {
                    let wanted = wanted.string_value();
                    wanted.is_empty() || self.branch.has(&subject, Aspect::Has(*kind, wanted.into()))
                }
                _ => self.opaque_truth(otherwise)?,
            },
            Sketch::Opaque(application) if sketch.result_type() == Type::Boolean => self.opaque_truth(application)?,
            _ if sketch.result_type() == Type::NodeSet => !self.nodes(sketch)?.is_empty(),
            _ if sketch.result_type() == Type::String => {
                let text = self.first(sketch)?;
                !self.branch.are_equal(&text, &Token::Known(Value::text("")))
            }
            _ => match self.number(sketch)? {
                Number::Known(number) => number != 0.0 && !number.is_nan(),
                open => self.branch.compare(&open, Relation::Unequal, &Number::Known(0.0)),
            },
        })
    }

    fn is_any(&mut self, parts: &[Sketch], truth: bool) -> Result<bool, Obstacle> {
        for part in parts {
            if self.truth(part)? == truth {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A comparison with nodes is true if it is for one of them.
    fn comparison(&mut self, left: &Sketch, relation: Relation, right: &Sketch) -> Result<bool, Obstacle> {
        let has = |wanted| left.result_type() == wanted || right.result_type() == wanted;
        let is_equality = matches!(relation, Relation::Equal | Relation::Unequal);
        if has(Type::Boolean) && (is_equality || has(Type::NodeSet)) {
            return Ok(relation.holds(self.truth(left)?.cmp(&self.truth(right)?)));
        }
        if is_equality && !has(Type::Number) {
            let (left, right, wanted) = (self.nodes(left)?, self.nodes(right)?, relation == Relation::Equal);
            return Ok(left.iter().any(|left| right.iter().any(|right| self.branch.are_equal(left, right) == wanted)));
        }
        let (left, right) = (self.numbers(left)?, self.numbers(right)?);
        Ok(left.iter().any(|left| right.iter().any(|right| self.branch.compare(left, relation, right))))
    }

    fn numbers(&mut self, sketch: &Sketch) -> Result<Vec<Number>, Obstacle> {
        if sketch.result_type() != Type::NodeSet {
            return Ok(vec![self.number(sketch)?]);
        }
        Ok(self.nodes(sketch)?.iter().map(|node| self.branch.number(node)).collect())
    }

    fn number(&mut self, sketch: &Sketch) -> Result<Number, Obstacle> {
        Ok(match sketch {
            Sketch::Number(number) => Number::Known(*number),
            Sketch::Arithmetic(first, rest) => {
                let mut result = self.number(first)?;
                for (operator, operand) in rest {
                    let operand = self.number(operand)?;
                    result = self.branch.arithmetic(&result, *operator, &operand, self.site.target.is_some());
                }
                result
            }
            Sketch::Unary(Unary::Number, inner) => self.number(inner)?,
            Sketch::Unary(Unary::Count, inner) => match &self.nodes_or_none(inner, false)?[..] {
                [Token::Open(subject)] if !matches!(&**inner, Sketch::Nodes(_, path) if path.is_empty()) => {
                    Number::Open(self.count(subject))
                }
                nodes => Number::Known(nodes.len() as f64),
            },
            Sketch::Unary(Unary::Length, inner) => match self.first(inner)? {
                Token::Known(value) => Number::Known(value.string_value().chars().count() as f64),
                Token::Open(subject) => Number::Open(Variable::of(&subject, Aspect::Length)),
            },
            Sketch::Unary(rounding @ (Unary::Floor | Unary::Ceiling | Unary::Round), inner) => {
                self.number(inner)?.rounded(*rounding)
            }
            Sketch::Opaque(application) if sketch.result_type() == Type::Number => match self.apply(application)? {
                Ok(texts) => Number::Known(texts[0].parse().unwrap_or(f64::NAN)),
                Err(term) if self.has_no_source(&term) => Number::Known(0.0),
                Err(term) => Number::Open(Variable::of(&term, Aspect::Number)),
            },
            _ if sketch.result_type() == Type::Boolean => Number::Known(self.truth(sketch)?.into()),
            _ => {
                let first = self.first(sketch)?;
                self.branch.number(&first)
            }
        })
    }

    /// The first node, or the text.
    fn first(&mut self, sketch: &Sketch) -> Result<Token, Obstacle> {
        Ok(self.nodes(sketch)?.into_iter().next().unwrap_or_else(|| Token::Known(Value::text(""))))
    }

    /// A text counts as one node, and all nodes of an unknown part count as one too.
    fn nodes(&mut self, sketch: &Sketch) -> Result<Vec<Token>, Obstacle> {
        self.nodes_or_none(sketch, true)
    }

    /// Without `must_exist`, an unknown part is returned even if it may have no node.
    fn nodes_or_none(&mut self, sketch: &Sketch, must_exist: bool) -> Result<Vec<Token>, Obstacle> {
        Ok(match sketch {
            Sketch::Text(text) => vec![Token::Known(Value::text(text))],
            Sketch::Nodes(variable, path) => match &self.tokens[*variable] {
                Token::Known(value) => value.parts(path).into_iter().map(Token::Known).collect(),
                Token::Open(whole) => Vec::from_iter(self.part(whole, path, must_exist).map(Token::Open)),
            },
            Sketch::Opaque(application) => match self.apply(application)? {
                Ok(texts) => texts.iter().map(|text| Token::Known(Value::text(text))).collect(),
                Err(term) if must_exist && sketch.result_type() == Type::NodeSet && !self.exists(&term) => Vec::new(),
                Err(term) => vec![Token::Open(term)],
            },
            Sketch::Unary(Unary::String, inner) => vec![match self.first(inner)? {
                Token::Known(value) => Token::Known(Value::text(&value.string_value())),
                open => open,
            }],
            _ => unreachable!("only nodes and texts are asked for their nodes"),
        })
    }

    fn part(&mut self, whole: &Arc<Subject>, path: &[Field], must_exist: bool) -> Option<Arc<Subject>> {
        let (shapes, mut part) = (&self.branch.program.shapes, Arc::clone(whole));
        for (index, field) in path.iter().enumerate() {
            let shape = shapes.part(part.shape, field);
            let sort = Sort { is_lost: whole.sort.is_lost, ..shapes.sort(shape, TokenType::Any) };
            let longer = part.path.iter().chain([field]).cloned().collect();
            part = Arc::new(Subject { root: whole.root.clone(), path: longer, shape, sort });
            if (must_exist || index + 1 < path.len()) && !self.exists(&part) {
                return None;
            }
        }
        Some(part)
    }

    fn exists(&mut self, subject: &Arc<Subject>) -> bool {
        !self.branch.program.shapes.is_counted(subject.shape)
            || (!self.has_no_source(subject) && self.branch.has(subject, Aspect::Count))
    }

    /// A predicate keeps no more nodes than there are. Where the symbols say that it does, it keeps them all.
    fn count(&mut self, subject: &Arc<Subject>) -> Sum<Variable> {
        let own = Variable::of(subject, Aspect::Count);
        self.source_count(subject).filter(|all| !self.branch.compare_sums(&own, Relation::AtMost, all)).unwrap_or(own)
    }

    fn has_no_source(&mut self, subject: &Arc<Subject>) -> bool {
        let none = Sum::constant(0.into());
        self.source_count(subject).is_some_and(|all| self.branch.compare_sums(&all, Relation::AtMost, &none))
    }

    /// Of the nodes that a term picks from, if some test counts those.
    fn source_count(&mut self, subject: &Subject) -> Option<Sum<Variable>> {
        let (Root::Term(function, arguments), []) = (&subject.root, &subject.path[..]) else { return None };
        let (shapes, (argument, path)) = (&self.branch.program.shapes, function.source()?);
        let whole = arguments[argument].subject().filter(|_| !path.is_empty())?;
        shapes.is_counted(path.iter().fold(whole.shape, |shape, field| shapes.part(shape, field))).then_some(())?;
        Some(self.part(whole, &path, false).map_or(Sum::constant(0.into()), |all| Variable::of(&all, Aspect::Count)))
    }

    fn opaque_truth(&mut self, application: &Application) -> Result<bool, Obstacle> {
        Ok(match self.apply(application)? {
            Ok(texts) => texts[0] == "true",
            Err(term) => self.branch.has(&term, Aspect::IsTrue),
        })
    }

    /// The texts of the result if all arguments are known, and else the term.
    fn apply(
        &self,
        Application { function, arguments }: &Application,
    ) -> Result<Result<Vec<String>, Arc<Subject>>, Obstacle> {
        let tokens = Vec::from_iter(arguments.iter().map(|&index| self.tokens[index].clone()));
        if let Some(values) = tokens.iter().map(|token| token.known().cloned()).collect::<Option<Vec<_>>>() {
            return Ok(Ok(function.texts(&values)?));
        }
        let shapes = &self.branch.program.shapes;
        let shape = shapes.of_term(function);
        let sort = match function.result_type() {
            Type::Number => Sort { is_number: Some(true), ..Sort::default() },
            _ => shapes.sort(shape, TokenType::Any),
        };
        Ok(Err(Arc::new(Subject { root: Root::Term(Arc::clone(function), tokens), path: Vec::new(), shape, sort })))
    }
}
