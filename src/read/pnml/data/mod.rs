//! Reads the variables and guards of a Petri net with data, as ProM and pm4py write them, or as PNMLX does.

mod lexer;
mod parser;
mod term;
mod variables;

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use roxmltree::Node;

use self::lexer::{Guard, Lexer, Token, unknown_variable};
use self::variables::Declared;
use super::dialects::{self, Extension};
use super::ledger::Ledger;
use super::{labels, unsupported};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::{DataGuard, Global, Model, OperationResult, TransitionId};
use crate::read::gwdl::duplicate;
use crate::read::xml;
use crate::source::{Source, Span};
use crate::words::brief;
use crate::xpath::Expression;

/// The elements of a net that say something about its data.
#[derive(Default)]
pub struct DataElements<'a> {
    pub variables: Vec<Node<'a, 'a>>,
    pub transitions: Vec<(TransitionId, Node<'a, 'a>)>,
}

struct Data {
    variables: Vec<Declared>,
    guards: Vec<(TransitionId, DataGuard)>,
}

impl<'a> DataElements<'a> {
    /// Without variables, the way in which a place states its final marking tells.
    pub fn is_pnmlx(&self, mut places: impl Iterator<Item = Node<'a, 'a>>) -> bool {
        if self.variables.is_empty() {
            return places.any(|place| xml::child(place, "finalMarking").is_some_and(|it| it.has_attribute("tokens")));
        }
        self.variables.iter().copied().all(variables::is_of_pnmlx)
    }

    /// A mistake is an error. But if the guards are in another language, all are ignored with a warning.
    pub fn add_to(&self, model: &mut Model, ledger: &mut Ledger<'a>) -> Fallible<()> {
        let first_guard = self.account_for_guards(ledger);
        if first_guard.is_none() && !self.is_known_dialect() {
            return Ok(());
        }
        match (self.read(ledger.source), first_guard) {
            (Ok(data), _) => data.attach_to(model),
            (Err(reason), Some(first)) if reason.code == "unsupported" => {
                model.diagnostics.push(because(Extension::Guards.warning("").at(&first), *reason));
            }
            (Err(error), Some(_)) => return Err(error),
            // Without a guard, variables cannot change a run.
            (Err(reason), None) => {
                let warning = Diagnostic::warning("ignored-extension", "this net has variables, which are ignored");
                model.diagnostics.push(because(warning, *reason));
            }
        }
        Ok(())
    }

    /// Gives the position of the first guard that can be false.
    fn account_for_guards(&self, ledger: &mut Ledger<'a>) -> Option<Span> {
        let mut first = None;
        for &(_, transition) in &self.transitions {
            if ledger.attribute(transition, "guard").is_some_and(|text| !["", "true"].contains(&text)) {
                first.get_or_insert_with(|| xml::attribute_span(ledger.source, transition, "guard"));
            }
            for label in guard_labels(transition) {
                ledger.close(label);
                first.get_or_insert_with(|| ledger.tag(label));
            }
        }
        first
    }

    fn is_known_dialect(&self) -> bool {
        self.variables.iter().any(|&variable| variables::is_of_prom(variable) || variables::is_of_pnmlx(variable))
    }

    fn refuse_other_dialects(&self, source: &Arc<Source>) -> Fallible<()> {
        if self.variables.is_empty() {
            return unsupported("it declares no variables").fail();
        }
        if !self.is_known_dialect() {
            let name = brief(variables::type_name(self.variables[0]));
            return unsupported(format!("the type `{name}` is neither ProM's nor that of PNMLX")).fail();
        }
        match self.transitions.iter().find_map(|&(_, transition)| guard_labels(transition).next()) {
            Some(label) => unsupported("a guard is read only as an attribute").at(&xml::tag(source, label)).fail(),
            None => Ok(()),
        }
    }

    fn read(&self, source: &Arc<Source>) -> Fallible<Data> {
        self.refuse_other_dialects(source)?;
        let variables = self.variables.iter().map(|&element| variables::read(source, element));
        let variables = variables.collect::<Fallible<Vec<_>>>()?;
        let guards = GuardReader::new(source, &variables)?.read_all(&self.transitions)?;
        Ok(Data { variables, guards })
    }
}

/// Guards that are elements, as in high-level nets.
fn guard_labels<'a>(transition: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    xml::elements(transition).filter(|&label| dialects::is_guard(label))
}

fn because(warning: Diagnostic, reason: Diagnostic) -> Diagnostic {
    let message = format!("{}: {}", warning.message, reason.message);
    Diagnostic { message, location: reason.location.or(warning.location), ..warning }
}

impl Data {
    fn attach_to(self, model: &mut Model) {
        model.globals = self.variables.into_iter().map(|declared| declared.global).collect();
        for (id, guard) in self.guards {
            let transition = &mut model.transitions[id];
            for &index in &guard.writes {
                let (name, span) = (model.globals[index].name.clone(), transition.span.clone());
                transition.results.push(OperationResult { name, span, stated: None });
            }
            transition.guard = Some(guard);
        }
    }
}

struct GuardReader<'r> {
    source: &'r Arc<Source>,
    variables: &'r [Declared],
    indices: HashMap<&'r str, usize>,
    lexer: Lexer,
}

impl<'r> GuardReader<'r> {
    fn new(source: &'r Arc<Source>, variables: &'r [Declared]) -> Fallible<Self> {
        let mut indices = HashMap::new();
        for (index, Declared { global, .. }) in variables.iter().enumerate() {
            if let Some(first) = indices.insert(global.name.as_str(), index) {
                return duplicate("variable", &global.name, &variables[first].global.span, &global.span);
            }
        }
        let lexer = Lexer::new(variables.iter().map(|declared| declared.global.name.as_str()));
        Ok(Self { source, variables, indices, lexer })
    }

    fn read_all(&self, transitions: &[(TransitionId, Node)]) -> Fallible<Vec<(TransitionId, DataGuard)>> {
        let mut guards = Vec::new();
        for &(id, element) in transitions {
            let guard = self.read(element)?;
            if guard.test.is_some() || !guard.writes.is_empty() {
                guards.push((id, guard));
            }
        }
        Ok(guards)
    }

    fn read(&self, transition: Node) -> Fallible<DataGuard> {
        let mut writes = self.listed_writes(transition)?;
        let span = xml::attribute_span(self.source, transition, "guard");
        let guard = Guard { text: transition.attribute("guard").unwrap_or(""), span: &span };
        let parsed = parser::parse(guard, &self.lexer, self.variables)?;
        writes.extend(parsed.writes);
        let mut seen = HashSet::new();
        writes.retain(|&index| seen.insert(index));
        Ok(DataGuard { test: parsed.test, writes })
    }

    fn listed_writes(&self, transition: Node) -> Fallible<Vec<usize>> {
        const KEY: &str = "writeVariable";
        let labels = xml::elements(transition).filter(|label| label.tag_name().name() == KEY);
        let mut listed: Vec<_> = labels.map(|label| (labels::text(label), label)).collect();
        listed.extend(transition.attribute(KEY).map(|name| (name.into(), transition)));
        let mut writes = Vec::new();
        for (name, element) in listed {
            let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
            match self.indices.get(name.as_str()) {
                Some(&index) => writes.push(index),
                None if name.is_empty() => {}
                None => {
                    let known = self.variables.iter().map(|declared| declared.global.name.as_str());
                    return unknown_variable(&name, &xml::text_span(self.source, element), known).fail();
                }
            }
        }
        Ok(writes)
    }
}

/// Spells guards as ProM does, in whichever dialect they were read.
pub struct PromSpelling<'g> {
    globals: &'g [Global],
    lexer: Lexer,
}

impl<'g> PromSpelling<'g> {
    pub fn new(globals: &'g [Global]) -> Self {
        Self { globals, lexer: Lexer::new(globals.iter().map(|global| global.name.as_str())) }
    }

    pub fn of(&self, test: &Expression) -> Fallible<String> {
        let guard = Guard { text: &test.text, span: &test.span };
        let spelling = |token: &Token| match token {
            Token::Variable(mention) => {
                Some(format!("{}{}", self.globals[mention.global].name, if mention.is_after { "'" } else { "" }))
            }
            Token::Truth(truth) => Some(truth.to_string()),
            Token::Symbol("=") => Some("==".into()),
            Token::Symbol(symbol) => Some((*symbol).into()),
            Token::Number(_) | Token::Text(_) => None,
        };
        Ok(guard.respelled(&self.lexer.split(guard)?, spelling))
    }
}
