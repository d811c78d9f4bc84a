//! A transition, with its arcs, conditions and operation.

use std::ops::RangeInclusive;

use super::PlaceId;
use super::timing::{Timing, Trigger};
use crate::source::Span;
use crate::xpath::{Expression, Value};

#[derive(Clone)]
pub struct Transition {
    pub id: String,
    /// What the author calls it, where the ID was made by a tool.
    pub label: Option<String>,
    pub span: Span,
    pub variables: Vec<Variable>,
    pub conditions: Vec<Expression>,
    pub guard: Option<DataGuard>,
    pub operation: Option<Operation>,
    pub results: Vec<OperationResult>,
    pub timing: Timing,
    arcs: Vec<Arc>,
    touches: Vec<Touch>,
}

/// What a transition does with global variables. It gives those that it writes any values that pass the test.
#[derive(Clone)]
pub struct DataGuard {
    /// In XPath over the names of `Global::before` and `Global::after`, but its `text` is as the author wrote it.
    pub test: Option<Expression>,
    /// Indices of globals, each once. The transition has one result for each, in this order and under its name.
    pub writes: Vec<usize>,
}

#[derive(Clone)]
pub struct Arc {
    pub kind: ArcKind,
    pub place: PlaceId,
    pub weight: u64,
    pub span: Span,
}

#[derive(Clone)]
pub enum ArcKind {
    Read,
    Input,
    /// Without a value it changes nothing.
    Write(Option<Written>),
    Output(Written),
    Inhibitor,
    Reset,
}

/// The token that an arc makes.
#[derive(Clone)]
pub enum Written {
    /// `true`, or `false` after a failure.
    Control,
    /// An index into the transition's results.
    Result(usize),
    Expression(Box<Expression>),
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub place: PlaceId,
    pub span: Span,
}

#[derive(Clone, Default)]
pub struct Operation {
    pub call: Option<Call>,
}

/// An operation that runs another workflow.
#[derive(Clone)]
pub struct Call {
    pub file: String,
    pub span: Span,
}

#[derive(Clone)]
pub struct OperationResult {
    pub name: String,
    pub span: Span,
    /// The possibilities, never empty; `None` if the value is unknown.
    pub stated: Option<Vec<Item>>,
}

/// An item of a list of values.
#[derive(Clone)]
pub enum Item {
    Range(RangeInclusive<i64>),
    Expression(Box<Expression>),
    Payload(Value),
}

/// All that the arcs of one transition do to one place.
#[derive(Clone, Copy, Default)]
pub struct Touch {
    pub place: PlaceId,
    pub needs: u64,
    pub takes: u64,
    pub adds: u64,
    /// The place must hold fewer tokens than this.
    pub below: Option<u64>,
    pub resets: bool,
    /// A write arc replaces a token.
    pub replaces: bool,
}

impl Transition {
    pub fn new(id: &str, span: Span) -> Self {
        Self {
            id: id.into(),
            label: None,
            span,
            variables: Vec::new(),
            conditions: Vec::new(),
            guard: None,
            operation: None,
            results: Vec::new(),
            timing: Timing::default(),
            arcs: Vec::new(),
            touches: Vec::new(),
        }
    }

    pub fn name(&self) -> &str {
        self.label.as_deref().unwrap_or(&self.id)
    }

    pub fn is_operation(&self) -> bool {
        self.operation.is_some()
    }

    /// It goes off again and again, takes no time and changes no token.
    pub fn only_reminds(&self) -> bool {
        let is_periodic =
            matches!(self.timing.trigger, Some((Trigger::After(1..) | Trigger::When { delay: 1.., repeats: true }, _)));
        is_periodic && self.touches.iter().all(Touch::only_reads) && !self.is_operation()
    }

    /// Whether values come back from outside: from an operation, or with an external event.
    pub fn has_results(&self) -> bool {
        self.is_operation() || matches!(self.timing.trigger, Some((Trigger::Event(_), _)))
    }

    /// Arcs from one place bind the same tokens, while arcs to one place each add their own.
    pub fn set_arcs(&mut self, arcs: Vec<Arc>) {
        let mut by_place: Vec<&Arc> = arcs.iter().collect();
        by_place.sort_by_key(|arc| arc.place);
        let sum_up = |arcs: &[&Arc]| {
            let mut touch = Touch { place: arcs[0].place, ..Touch::default() };
            for arc in arcs {
                match &arc.kind {
                    ArcKind::Read => {}
                    ArcKind::Input => touch.takes = touch.takes.max(arc.weight),
                    ArcKind::Write(written) => touch.replaces |= written.is_some(),
                    ArcKind::Output(_) => touch.adds += arc.weight,
                    ArcKind::Inhibitor => {
                        touch.below = Some(touch.below.map_or(arc.weight, |below| below.min(arc.weight)))
                    }
                    ArcKind::Reset => touch.resets = true,
                }
                if arc.is_needed() {
                    touch.needs = touch.needs.max(arc.weight);
                }
            }
            touch
        };
        self.touches = by_place.chunk_by(|a, b| a.place == b.place).map(sum_up).collect();
        self.arcs = arcs;
    }

    pub fn arcs(&self) -> &[Arc] {
        &self.arcs
    }

    /// In the order of the places.
    pub fn touches(&self) -> &[Touch] {
        &self.touches
    }

    pub fn touch(&self, place: PlaceId) -> Option<&Touch> {
        self.touches.binary_search_by_key(&place, |touch| touch.place).ok().map(|index| &self.touches[index])
    }

    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|variable| variable.name == name)
    }

    /// The arcs that make a token, in the order in which they do: write arcs, then output arcs.
    pub fn writing_arcs(&self) -> impl Iterator<Item = (&Arc, &Written)> {
        let of_kind = |output: bool| {
            self.arcs.iter().filter_map(move |arc| match &arc.kind {
                ArcKind::Write(Some(written)) if !output => Some((arc, written)),
                ArcKind::Output(written) if output => Some((arc, written)),
                _ => None,
            })
        };
        of_kind(false).chain(of_kind(true))
    }

    pub fn writes(&self) -> impl Iterator<Item = (PlaceId, &Written)> {
        self.writing_arcs().map(|(arc, written)| (arc.place, written))
    }

    /// Its conditions, the expressions on its arcs, and those of its stated results.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let written = self.writes().filter_map(|(_, written)| written.expression());
        self.conditions.iter().chain(written).chain(self.results.iter().flat_map(OperationResult::expressions))
    }
}

impl Touch {
    /// A write arc counts as taking a token and adding another.
    pub fn empties(&self) -> bool {
        self.takes > 0 || self.replaces
    }

    pub fn fills(&self) -> bool {
        self.adds > 0 || self.replaces
    }

    pub fn only_reads(&self) -> bool {
        !self.empties() && !self.fills()
    }
}

impl Arc {
    pub fn is_needed(&self) -> bool {
        matches!(self.kind, ArcKind::Read | ArcKind::Input | ArcKind::Write(_))
    }

    pub fn is_output(&self) -> bool {
        matches!(self.kind, ArcKind::Output(_))
    }
}

impl Written {
    pub fn expression(&self) -> Option<&Expression> {
        match self {
            Self::Expression(expression) => Some(expression),
            _ => None,
        }
    }
}

impl OperationResult {
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.stated.iter().flatten().filter_map(|item| match item {
            Item::Expression(expression) => Some(&**expression),
            _ => None,
        })
    }
}
