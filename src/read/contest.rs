//! Reads the formula files of the Model Checking Contest.

use std::sync::Arc;

use roxmltree::Node;

use super::xml::{self, name};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::{Formula, Model, PlaceId, Property, Query, Runs};
use crate::source::{Source, Span};

pub enum Task {
    Decide(Property),
    /// The most tokens that these places hold together.
    Bound(Vec<PlaceId>),
}

/// What the formulas of a file are read as. In LTL, `X` means something else at an ending.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Logic {
    Ctl,
    Ltl,
}

/// With their IDs.
pub fn tasks(source: &Arc<Source>, model: &Model, logic: Logic) -> Fallible<Vec<(String, Task)>> {
    let (document, reader) = (xml::parse(source)?, Reader { source, model, logic });
    let root = document.root_element();
    if name(root) != "property-set" {
        return reader.unexpected(root);
    }
    reader.refuse_strays(root)?;
    let task = |property| {
        if name(property) != "property" {
            return reader.unexpected(property);
        }
        reader.limit_children(property, &["id", "description", "tags", "formula"])?;
        let [formula] = reader.operands(reader.child(property, "formula")?)?;
        let task = match name(formula) {
            "place-bound" => Task::Bound(reader.named(formula, "place", Model::places_named)?),
            "all-paths" if logic == Logic::Ltl => {
                Task::Decide(Property::Ltl(reader.formula(reader.operands::<1>(formula)?[0])?))
            }
            _ if logic == Logic::Ltl => return reader.unexpected(formula),
            _ => Task::Decide(Property::Ctl(reader.formula(formula)?)),
        };
        Ok((xml::text(reader.child(property, "id")?).trim().into(), task))
    };
    xml::elements(root).map(task).collect()
}

struct Reader<'r> {
    source: &'r Arc<Source>,
    model: &'r Model,
    logic: Logic,
}

impl Reader<'_> {
    fn refuse<T>(&self, element: Node, why: &str) -> Fallible<T> {
        Diagnostic::error("bad-formula", format!("`{}` {why}", name(element)))
            .at(&xml::tag(self.source, element))
            .fail()
    }

    fn unexpected<T>(&self, element: Node) -> Fallible<T> {
        self.refuse(element, "has no meaning here")
    }

    /// A formula has no attributes, and text only in its leaves, which have nothing else.
    fn refuse_strays(&self, element: Node) -> Fallible<()> {
        if ["description", "tags"].contains(&name(element)) {
            return Ok(());
        }
        if let Some(attribute) = xml::unknown_attribute(element, &[]).filter(|_| name(element) != "property-set") {
            return self.refuse(element, &format!("cannot have an attribute `{}`", attribute.name()));
        }
        if ["id", "place", "transition", "integer-constant"].contains(&name(element)) {
            return self.limit_children(element, &[]);
        }
        if element.children().any(xml::is_written_text) {
            return self.refuse(element, "cannot contain text");
        }
        xml::elements(element).try_for_each(|child| self.refuse_strays(child))
    }

    /// Each may be there once.
    fn limit_children(&self, parent: Node, allowed: &[&str]) -> Fallible<()> {
        let mut seen = Vec::new();
        for child in xml::elements(parent) {
            if !allowed.contains(&name(child)) {
                return self.unexpected(child);
            }
            if seen.contains(&name(child)) {
                return self.refuse(child, "is given twice");
            }
            seen.push(name(child));
        }
        Ok(())
    }

    fn child<'a, 'i>(&self, parent: Node<'a, 'i>, name: &str) -> Fallible<Node<'a, 'i>> {
        xml::child(parent, name).map_or_else(|| self.refuse(parent, &format!("needs an element `{name}`")), Ok)
    }

    fn operands<'a, 'i, const N: usize>(&self, parent: Node<'a, 'i>) -> Fallible<[Node<'a, 'i>; N]> {
        let found = xml::elements(parent).collect::<Vec<_>>().try_into();
        found.or_else(|_| self.refuse(parent, &format!("needs exactly {}", crate::words::count(N, "element"))))
    }

    fn named<Id>(
        &self,
        list: Node,
        kind: &str,
        find: fn(&Model, &str, &Span) -> Fallible<Vec<Id>>,
    ) -> Fallible<Vec<Id>> {
        if let Some(stranger) = xml::elements(list).find(|&item| name(item) != kind) {
            return self.unexpected(stranger);
        }
        let find = |item| find(self.model, xml::text(item).trim(), &xml::text_span(self.source, item));
        Ok(xml::elements(list).map(find).collect::<Fallible<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn only(&self, parent: Node) -> Fallible<Formula> {
        self.formula(self.operands::<1>(parent)?[0])
    }

    fn formula(&self, element: Node) -> Fallible<Formula> {
        if ["true", "false", "deadlock"].contains(&name(element)) {
            self.limit_children(element, &[])?;
        }
        Ok(match name(element) {
            truth @ ("true" | "false") => Formula::constant(truth == "true"),
            "deadlock" => Formula::State(Query::Ending),
            "negation" => !self.only(element)?,
            junction @ ("conjunction" | "disjunction") => {
                let parts = xml::elements(element).map(|part| self.formula(part)).collect::<Fallible<Vec<_>>>()?;
                Formula::joined(junction == "conjunction", parts)
            }
            "is-fireable" => {
                let transitions = self.named(element, "transition", Model::transitions_named)?;
                Formula::State(Query::disjunction(transitions.into_iter().map(Query::Enabled)))
            }
            "integer-le" => {
                let [less, more] = self.operands(element)?;
                let ((lower, least), (higher, most)) = (self.sum(less)?, self.sum(more)?);
                let terms =
                    lower.into_iter().map(|place| (place, -1)).chain(higher.into_iter().map(|place| (place, 1)));
                Formula::State(Query::sum_at_least(terms, i128::from(least) - i128::from(most)))
            }
            _ if self.logic == Logic::Ltl => self.temporal(Runs::This, element)?,
            "all-paths" => self.temporal(Runs::Every, self.operands::<1>(element)?[0])?,
            "exists-path" => self.temporal(Runs::Some, self.operands::<1>(element)?[0])?,
            _ => return self.unexpected(element),
        })
    }

    fn temporal(&self, runs: Runs, element: Node) -> Fallible<Formula> {
        Ok(match name(element) {
            "globally" => Formula::always(runs, self.only(element)?),
            "finally" => Formula::eventually(runs, self.only(element)?),
            "next" => Formula::next(runs, self.only(element)?),
            "until" => {
                self.limit_children(element, &["before", "reach"])?;
                let (before, reach) = (self.child(element, "before")?, self.child(element, "reach")?);
                Formula::until(runs, self.only(before)?, self.only(reach)?)
            }
            _ => return self.unexpected(element),
        })
    }

    fn sum(&self, element: Node) -> Fallible<(Vec<PlaceId>, u64)> {
        match name(element) {
            "tokens-count" => Ok((self.named(element, "place", Model::places_named)?, 0)),
            "integer-constant" => Ok((
                Vec::new(),
                xml::count(&xml::text(element), "a constant", || xml::text_span(self.source, element))?,
            )),
            _ => self.unexpected(element),
        }
    }
}
