//! A model whose settings are not applied yet. What an arc's expression means depends on them:
//! a plain name is a result only on a transition that has results.

use hashbrown::HashSet;

use super::settings::{Setting, properties};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::lint::{Warnings, unquoted};
use crate::model::{Arc, ArcKind, Model, OperationResult, PlaceId, TokenKind, Transition, TransitionId, Written};
use crate::source::Span;
use crate::xpath::{Expression, Namespaces};

pub struct Draft {
    pub model: Model,
    pub arcs: Vec<DraftArc>,
    /// Later ones win.
    pub settings: Vec<Setting>,
}

pub struct DraftArc {
    pub transition: TransitionId,
    pub kind: ArcKind,
    pub place: PlaceId,
    pub span: Span,
    /// The expression of an output or write arc.
    pub value: Option<(String, Span, Namespaces)>,
}

impl Draft {
    pub fn new(model: Model) -> Self {
        Self { model, arcs: Vec::new(), settings: Vec::new() }
    }

    pub fn finish(self) -> Fallible<Model> {
        let Self { mut model, arcs, settings } = self;
        let (results, others): (Vec<_>, Vec<_>) =
            settings.iter().partition(|setting| properties::states_result(setting));
        others.into_iter().try_for_each(|setting| properties::apply(&mut model, setting))?;
        for arcs in arcs.chunk_by(|a, b| a.transition == b.transition) {
            let transition = &mut model.transitions[arcs[0].transition];
            let arcs = arcs.iter().map(|arc| resolve(transition, arc)).collect::<Fallible<_>>()?;
            transition.set_arcs(arcs);
        }
        for transition in &model.transitions {
            transition.conditions.iter().try_for_each(|condition| transition.require_bound(condition))?;
        }
        results.into_iter().try_for_each(|setting| properties::apply(&mut model, setting))?;
        for setting in &settings {
            let spans = setting.items.iter().map(|(_, span)| span).chain([&setting.key_span]);
            model.extents.extend(spans.map(|span| (span.clone(), setting.owner)));
        }
        let warnings = lint_lists(&model, &settings);
        model.diagnostics.extend(warnings);
        Ok(model)
    }
}

/// Only here are the lists of values still as they were written.
fn lint_lists(model: &Model, settings: &[Setting]) -> Vec<Diagnostic> {
    let mut in_force = HashSet::new();
    let mut lists = Vec::new();
    for setting in settings.iter().rev() {
        let is_list =
            properties::states_result(setting) || ["tokens", "input", "values"].contains(&setting.key.as_str());
        if is_list && in_force.insert((setting.owner, &setting.key)) {
            lists.push(&setting.items);
        }
    }
    let mut warnings = Warnings::default();
    if model.token_kind == TokenKind::Coloured && !lists.is_empty() {
        let literals = unquoted::literals(model);
        for items in lists.into_iter().rev() {
            unquoted::lint_list(items, &literals, &mut warnings);
        }
    }
    warnings.finish()
}

fn resolve(transition: &mut Transition, arc: &DraftArc) -> Fallible<Arc> {
    let kind = match (&arc.value, &arc.kind) {
        (None, kind) => kind.clone(),
        (Some(value), ArcKind::Write(_)) => ArcKind::Write(Some(written(transition, value)?)),
        (Some(value), _) => ArcKind::Output(written(transition, value)?),
    };
    Ok(Arc { kind, place: arc.place, weight: 1, span: arc.span.clone() })
}

fn written(transition: &mut Transition, (text, span, namespaces): &(String, Span, Namespaces)) -> Fallible<Written> {
    let has_results = transition.has_results();
    let expression = match Expression::parse(text, span, namespaces) {
        // The results of a called workflow are its places, and their IDs may have spaces.
        Err(_) if is_call(transition) && text.chars().all(|c| c.is_alphanumeric() || " _-.".contains(c)) => {
            return Ok(Written::Result(result(transition, text, span)));
        }
        parsed => parsed?,
    };
    if !has_results {
        transition.require_bound(&expression)?;
    } else if let Some(name) = expression.term().plain_name().filter(|name| name == text) {
        return Ok(Written::Result(result(transition, name, span)));
    }
    for name in &expression.uses.variables {
        if transition.variable(name).is_none() {
            result(transition, name, span);
        }
    }
    Ok(Written::Expression(Box::new(expression)))
}

fn is_call(transition: &Transition) -> bool {
    transition.operation.as_ref().is_some_and(|operation| operation.call.is_some())
}

/// The index of the result, which is added if it is new.
fn result(transition: &mut Transition, name: &str, span: &Span) -> usize {
    transition.results.iter().position(|result| result.name == name).unwrap_or_else(|| {
        transition.results.push(OperationResult { name: name.into(), span: span.clone(), stated: None });
        transition.results.len() - 1
    })
}
