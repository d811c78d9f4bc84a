//! Reads terms, and checks their sorts.

use std::cmp::Ordering;

use roxmltree::Node;

use super::declarations::{Declarations, MAX_DEPTH};
use super::sort::Sort;
use super::term::{Bag, Scalar};
use crate::budget::checkpoint;
use crate::diagnostic::Fallible;
use crate::read::xml::{self, name};
use crate::words::{self, brief};

const MAX_VARIABLES: usize = 200;
/// Named operators are spelt out at each use, and can double at each level.
const MAX_TERMS: usize = 2_000_000;

/// A term, and the call of a named operator in whose body it is.
#[derive(Clone, Copy)]
struct Site<'a> {
    element: Node<'a, 'a>,
    call: Option<usize>,
}

pub struct Variable<'a> {
    pub declaration: Node<'a, 'a>,
    pub sort: Sort,
}

pub struct Parser<'a> {
    pub declarations: Declarations<'a>,
    /// Those that have occurred in the terms of the present transition.
    pub variables: Vec<Variable<'a>>,
    /// For each call, its parameters with their arguments.
    calls: Vec<Vec<(Node<'a, 'a>, Site<'a>)>>,
    depth: usize,
    terms: usize,
}

impl<'a> Parser<'a> {
    pub fn new(declarations: Declarations<'a>) -> Self {
        Self { declarations, variables: Vec::new(), calls: Vec::new(), depth: 0, terms: 0 }
    }

    /// Both take the `structure` of a label.
    pub fn guard(&mut self, structure: Node<'a, 'a>) -> Fallible<Scalar> {
        self.scalar_of(Site { element: self.declarations.only_child(structure)?, call: None }, &Sort::Bool)
    }

    pub fn tokens(&mut self, structure: Node<'a, 'a>, sort: &Sort) -> Fallible<Bag> {
        Ok(self.bag(Site { element: self.declarations.only_child(structure)?, call: None }, Some(sort))?.0)
    }

    fn operands(&self, site: Site<'a>) -> Fallible<Vec<Site<'a>>> {
        let operand = |child| match name(child) {
            "subterm" => Ok(Site { element: self.declarations.only_child(child)?, ..site }),
            other => {
                self.declarations.refuse(child, format!("`{}` cannot contain `{}`", name(site.element), brief(other)))
            }
        };
        xml::elements(site.element).map(operand).collect()
    }

    fn exactly<const N: usize>(&self, site: Site<'a>) -> Fallible<[Site<'a>; N]> {
        self.operands(site)?.try_into().or_else(|_| self.wrong_count(site, &words::count(N, "subterm")))
    }

    fn wrong_count<T>(&self, site: Site, wanted: &str) -> Fallible<T> {
        self.declarations.refuse(site.element, format!("`{}` needs {wanted}", name(site.element)))
    }

    /// Reads the term at a site, or the one that a parameter or a named operator there stands for.
    fn nested<T>(&mut self, site: Site<'a>, read: &dyn Fn(&mut Self, Site<'a>) -> Fallible<T>) -> Fallible<T> {
        checkpoint();
        (self.depth, self.terms) = (self.depth + 1, self.terms + 1);
        if self.depth > MAX_DEPTH || self.terms > MAX_TERMS {
            let message =
                format!("terms can nest {MAX_DEPTH} deep and have {} parts in all", words::number(MAX_TERMS as u64));
            return self.declarations.too_large(site.element, message);
        }
        let term = match self.definition(site)? {
            Some(definition) => self.nested(definition, read),
            None => read(self, site),
        };
        self.depth -= 1;
        term
    }

    fn definition(&mut self, site: Site<'a>) -> Fallible<Option<Site<'a>>> {
        if let ("variable", Some(call)) = (name(site.element), site.call) {
            let declaration = self.declarations.referent(site.element, "refvariable")?;
            return Ok(self.calls[call]
                .iter()
                .find(|(parameter, _)| *parameter == declaration)
                .map(|&(_, argument)| argument));
        }
        if name(site.element) != "useroperator" {
            return Ok(None);
        }
        let operator = self.declarations.referent(site.element, "declaration")?;
        let Some(body) = xml::child(operator, "def").filter(|_| name(operator) == "namedoperator") else {
            return Ok(None);
        };
        let parameters = Vec::from_iter(xml::child(operator, "parameter").into_iter().flat_map(xml::elements));
        let arguments = self.operands(site)?;
        if arguments.len() != parameters.len() {
            return self.wrong_count(site, &words::count(parameters.len(), "subterm"));
        }
        self.calls.push(parameters.into_iter().zip(arguments).collect());
        Ok(Some(Site { element: self.declarations.only_child(body)?, call: Some(self.calls.len() - 1) }))
    }

    fn scalar_of(&mut self, site: Site<'a>, wanted: &Sort) -> Fallible<Scalar> {
        let (scalar, sort) = self.scalar(site)?;
        if sort == *wanted { Ok(scalar) } else { self.declarations.mismatch(site.element, &sort, wanted) }
    }

    fn scalar(&mut self, site: Site<'a>) -> Fallible<(Scalar, Sort)> {
        self.nested(site, &Self::plain_scalar)
    }

    fn plain_scalar(&mut self, site: Site<'a>) -> Fallible<(Scalar, Sort)> {
        let (element, source) = (site.element, self.declarations.source);
        let constant = |(colour, sort)| (Scalar::Constant(colour), sort);
        if ["variable", "dotconstant", "booleanconstant", "useroperator"].contains(&name(element)) {
            self.exactly::<0>(site)?;
        }
        Ok(match name(element) {
            "variable" => self.variable(element)?,
            "dotconstant" => constant((0, Sort::Dot)),
            "booleanconstant" => match xml::required(source, element, "value")? {
                "true" | "1" => constant((1, Sort::Bool)),
                "false" | "0" => constant((0, Sort::Bool)),
                other => {
                    return self.declarations.refuse(element, format!("`{}` is neither true nor false", brief(other)));
                }
            },
            "numberconstant" => {
                let count =
                    xml::count(xml::required(source, element, "value")?, "a count", || xml::tag(source, element))?;
                constant((count, Sort::Number))
            }
            "finiteintrangeconstant" => constant(self.declarations.constant(element)?),
            "useroperator" => {
                constant(self.declarations.constant(self.declarations.referent(element, "declaration")?)?)
            }
            "successor" | "predecessor" => {
                let (inner, sort) = self.ordered(self.exactly::<1>(site)?[0])?;
                let by = if name(element) == "successor" { 1 } else { sort.size() - 1 };
                (Scalar::Shift(inner.into(), by, sort.size()), sort)
            }
            "tuple" => {
                let parts =
                    self.operands(site)?.into_iter().map(|part| self.scalar(part)).collect::<Fallible<Vec<_>>>()?;
                let (parts, sort) = self.product(element, parts)?;
                (Scalar::Tuple(parts), sort)
            }
            "partitionelementof" => {
                let partition = self.declarations.referent(element, "refpartition")?;
                let sort = self.declarations.sort(partition)?;
                let Some((whole, parts)) = sort.parts() else {
                    return self.declarations.refuse(element, "this names no partition");
                };
                (Scalar::PartOf(self.scalar_of(self.exactly::<1>(site)?[0], whole)?.into(), parts.clone()), sort)
            }
            "cardinality" => (Scalar::Cardinality(self.bag(self.exactly::<1>(site)?[0], None)?.0.into()), Sort::Number),
            "cardinalityof" => {
                let [bag, colour] = self.exactly(site)?;
                let (bag, sort) = self.bag(bag, None)?;
                (Scalar::CardinalityOf(bag.into(), self.scalar_of(colour, &sort)?.into()), Sort::Number)
            }
            _ => (self.test(site)?, Sort::Bool),
        })
    }

    fn test(&mut self, site: Site<'a>) -> Fallible<Scalar> {
        let operator = name(site.element);
        let accepts = match operator {
            "equality" => Ordering::is_eq,
            "inequality" => Ordering::is_ne,
            "lessthan" | "ltp" | "lt" => Ordering::is_lt,
            "lessthanorequal" | "leq" => Ordering::is_le,
            "greaterthan" | "gtp" | "gt" => Ordering::is_gt,
            "greaterthanorequal" | "geq" => Ordering::is_ge,
            "not" => return Ok(Scalar::Not(self.scalar_of(self.exactly::<1>(site)?[0], &Sort::Bool)?.into())),
            "and" | "or" => {
                let parts = self.operands(site)?.into_iter().map(|part| self.scalar_of(part, &Sort::Bool));
                return Ok(Scalar::Joined(operator == "and", parts.collect::<Fallible<_>>()?));
            }
            "imply" => {
                let [premise, conclusion] = self.exactly(site)?.map(|part| self.scalar_of(part, &Sort::Bool));
                return Ok(Scalar::Joined(false, vec![Scalar::Not(premise?.into()), conclusion?]));
            }
            "contains" => {
                let [whole, part] = self.exactly(site)?;
                let (whole, sort) = self.bag(whole, None)?;
                return Ok(Scalar::Contains([whole, self.bag(part, Some(&sort))?.0].into()));
            }
            "all" | "empty" | "add" | "subtract" | "numberof" | "scalarproduct" => {
                return self
                    .declarations
                    .refuse(site.element, format!("`{operator}` gives several colours, where one is needed"));
            }
            _ => return self.declarations.beyond(site.element, "an operator"),
        };
        let [left, right] = self.exactly(site)?;
        let (left, sort) = if operator.ends_with("equality") { self.scalar(left)? } else { self.ordered(left)? };
        Ok(Scalar::Compare([left, self.scalar_of(right, &sort)?].into(), accepts))
    }

    fn ordered(&mut self, site: Site<'a>) -> Fallible<(Scalar, Sort)> {
        let (scalar, sort) = self.scalar(site)?;
        if !sort.is_ordered() {
            return self
                .declarations
                .refuse(site.element, format!("the colours of `{}` have no order", brief(&sort.to_string())));
        }
        Ok((scalar, sort))
    }

    fn variable(&mut self, element: Node<'a, 'a>) -> Fallible<(Scalar, Sort)> {
        let declaration = self.declarations.referent(element, "refvariable")?;
        if name(declaration) != "variabledecl" {
            return self.declarations.refuse(element, "this names no variable");
        }
        let sort = self.declarations.sort_in(declaration)?;
        let index = self.variables.iter().position(|known| known.declaration == declaration).unwrap_or_else(|| {
            self.variables.push(Variable { declaration, sort: sort.clone() });
            self.variables.len() - 1
        });
        if index == MAX_VARIABLES {
            return self
                .declarations
                .too_large(element, format!("a transition can have at most {MAX_VARIABLES} variables"));
        }
        Ok((Scalar::Variable(index), sort))
    }

    /// Each part with the size of its sort.
    fn product<T>(&self, element: Node, parts: Vec<(T, Sort)>) -> Fallible<(Vec<(T, u64)>, Sort)> {
        let sort = Sort::product(parts.iter().map(|part| part.1.clone()).collect());
        self.declarations.limit(element, &sort)?;
        Ok((parts.into_iter().map(|(part, sort)| (part, sort.size())).collect(), sort))
    }

    fn bag(&mut self, site: Site<'a>, wanted: Option<&Sort>) -> Fallible<(Bag, Sort)> {
        let (bag, sort) = self.nested(site, &|this, site| this.plain_bag(site, wanted))?;
        match (wanted.filter(|&wanted| *wanted != sort), &bag, sort.parts()) {
            (None, ..) => Ok((bag, sort)),
            // A part stands for its colours.
            (Some(wanted), Bag::One(Scalar::Constant(part)), Some((whole, parts))) if whole == wanted => {
                let members = (0..).zip(parts.iter()).filter(|member| member.1 == part);
                Ok((Bag::Sum(members.map(|(colour, _)| Bag::One(Scalar::Constant(colour))).collect()), whole.clone()))
            }
            (Some(wanted), ..) => self.declarations.mismatch(site.element, &sort, wanted),
        }
    }

    fn plain_bag(&mut self, site: Site<'a>, wanted: Option<&Sort>) -> Fallible<(Bag, Sort)> {
        let operator = name(site.element);
        Ok(match operator {
            "all" => self.declarations.sort_in(site.element).map(|sort| (Bag::All(sort.size()), sort))?,
            "empty" => (Bag::Sum(Vec::new()), self.declarations.sort_in(site.element)?),
            "add" => self.bags(site, &self.operands(site)?, wanted).map(|(parts, sort)| (Bag::Sum(parts), sort))?,
            "subtract" => {
                let (mut parts, sort) = self.bags(site, &self.operands(site)?, wanted)?;
                (Bag::Difference([parts.remove(0), Bag::Sum(parts)].into()), sort)
            }
            // Some tools leave out a count of one, and some give one count to several colours.
            "numberof" | "scalarproduct" => {
                let mut operands = self.operands(site)?;
                let count = if operands.len() > 1 {
                    self.scalar_of(operands.remove(0), &Sort::Number)?
                } else {
                    Scalar::Constant(1)
                };
                let (parts, sort) = self.bags(site, &operands, wanted)?;
                (Bag::Scaled(count, Bag::Sum(parts).into()), sort)
            }
            "tuple" => self.tuples(site, wanted)?,
            _ => self.plain_scalar(site).map(|(colour, sort)| (Bag::One(colour), sort))?,
        })
    }

    /// One or more, of one sort.
    fn bags(&mut self, site: Site, operands: &[Site<'a>], wanted: Option<&Sort>) -> Fallible<(Vec<Bag>, Sort)> {
        let Some((&first, others)) = operands.split_first() else { return self.wrong_count(site, "a subterm") };
        let (first, sort) = self.bag(first, wanted)?;
        let others = others.iter().map(|&other| Ok(self.bag(other, Some(&sort))?.0));
        Ok(([Ok(first)].into_iter().chain(others).collect::<Fallible<_>>()?, sort))
    }

    /// A tuple of multisets has every combination of their colours.
    fn tuples(&mut self, site: Site<'a>, wanted: Option<&Sort>) -> Fallible<(Bag, Sort)> {
        let operands = self.operands(site)?;
        let factor = |index: usize| match wanted {
            _ if operands.len() == 1 => wanted,
            Some(Sort::Product(factors)) if factors.len() == operands.len() => Some(&factors[index]),
            _ => None,
        };
        let parts =
            operands.iter().enumerate().map(|(index, &part)| self.bag(part, factor(index))).collect::<Fallible<_>>()?;
        let (parts, sort) = self.product(site.element, parts)?;
        if !parts.iter().all(|(part, _)| matches!(part, Bag::One(_))) {
            return Ok((Bag::Product(parts), sort));
        }
        let colours = parts
            .into_iter()
            .filter_map(|(part, size)| if let Bag::One(colour) = part { Some((colour, size)) } else { None });
        Ok((Bag::One(Scalar::Tuple(colours.collect())), sort))
    }
}
