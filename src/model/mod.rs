//! The workflow as its author wrote it, with the position of each part in its file.

mod data;
mod elements;
mod formula;
mod goal;
mod ids;
mod inputs;
mod names;
mod query;
mod repetition;
mod semantics;
mod timing;
mod token_type;
mod tokens;
mod transition;

use std::ops::RangeInclusive;

pub use self::data::{Domain, Global, Probe};
pub use self::elements::Owner;
pub use self::formula::{Comparison, Formula, Happening, MAX_OPERATORS, Pairing, Property, Requirement, Runs, Steps};
pub use self::goal::{Finals, Goal, GoalKind};
pub use self::ids::{ByPlace, ByTransition, CounterId, PlaceId, TransitionId};
pub use self::names::{Colouring, Family};
pub use self::query::Query;
pub use self::semantics::{CapacityRule, FinishRule, TokenKind};
pub use self::timing::{Duration, Event, LONGEST, MILLISECOND, SECOND, Time, Trigger, from_seconds, in_seconds};
pub use self::token_type::{Calendar, TokenType};
pub use self::tokens::Tokens;
pub use self::transition::{
    Arc, ArcKind, Call, DataGuard, Item, Operation, OperationResult, Touch, Transition, Variable, Written,
};
use crate::budget::checkpoint;
use crate::diagnostic::{Allowance, Diagnostic};
use crate::options::{Check, Fairness, TokenOrder};
use crate::source::{Span, digest};
use crate::xpath::Value;

/// No place holds more tokens than this, and no arc moves more.
pub const MAX_TOKENS: u64 = i64::MAX as u64;

/// What a model was written in. It matters for wording and for writing files, never for meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    GWorkflowDl,
    Pnml,
}

#[derive(Clone)]
pub struct Model {
    pub id: String,
    pub language: Language,
    pub span: Span,
    pub places: ByPlace<Place>,
    pub transitions: ByTransition<Transition>,
    pub globals: Vec<Global>,
    pub capacity_rule: CapacityRule,
    pub finals: Finals,
    pub finish_rule: FinishRule,
    pub token_kind: TokenKind,
    pub token_order: TokenOrder,
    pub continues_after_failure: bool,
    pub buffers_signals: bool,
    pub deadline: Option<(Time, Span)>,
    pub requirements: Vec<Requirement>,
    pub probes: Vec<Probe>,
    /// To be decided besides whichever others are.
    pub added_checks: Vec<Check>,
    pub fairness: Fairness,
    /// A saved run, or a called workflow: nothing is supplied beyond its declared inputs.
    pub has_all_inputs: bool,
    /// The settings file that is read with it, or would be if it existed.
    pub settings_file: Option<String>,
    /// All that has shaped it apart from its own file and the options: its settings, and how it is started.
    pub circumstances: Vec<String>,
    /// What was noticed while reading it.
    pub diagnostics: Vec<Diagnostic>,
    pub allowances: Vec<Allowance>,
    /// What belongs to an element beyond its start tag and its arcs: its content, and its settings.
    pub extents: Vec<(Span, Owner)>,
    /// If it is the unfolding of a coloured net.
    pub colouring: Option<Box<Colouring>>,
    names: names::Names,
}

#[derive(Clone)]
pub struct Place {
    pub id: String,
    /// What the author calls it, where the ID was made by a tool.
    pub label: Option<String>,
    pub span: Span,
    pub capacity: Option<u64>,
    pub tokens: Tokens,
    pub token_type: TokenType,
    pub is_input: bool,
    /// Its tokens are stated, so none is supplied.
    pub is_stated: bool,
    pub is_output: bool,
    /// Whether several cases share it, if that is stated.
    pub is_shared: Option<bool>,
    /// Its token belongs to a running instance; in the workflow itself it starts empty.
    pub is_resumed: bool,
    /// The possible values of its unknown tokens, if they are stated.
    pub choices: Vec<Value>,
    /// Those values, if they are one range. A large one is not spelt out in `choices`.
    pub range: Option<RangeInclusive<i64>>,
    /// What the environment may set its first token to.
    pub values: Vec<Value>,
}

/// What the transitions of a model do to one place.
#[derive(Clone, Copy, Default)]
pub struct Role {
    pub produced: bool,
    pub needed: bool,
    /// Some transition takes from it without giving back.
    pub drained: bool,
    pub connected: bool,
}

impl Role {
    pub fn is_sink(self) -> bool {
        self.produced && !self.needed
    }
}

impl Place {
    pub fn new(id: &str, span: Span) -> Self {
        Self {
            id: id.into(),
            label: None,
            span,
            capacity: None,
            tokens: Tokens::default(),
            token_type: TokenType::Any,
            is_input: false,
            is_stated: false,
            is_output: false,
            is_shared: None,
            is_resumed: false,
            choices: Vec::new(),
            range: None,
            values: Vec::new(),
        }
    }

    pub fn starts_empty(&self) -> bool {
        self.tokens.is_empty() || self.is_resumed
    }

    pub fn name(&self) -> &str {
        self.label.as_deref().unwrap_or(&self.id)
    }
}

impl Model {
    /// An empty net with the semantics of a textbook place/transition net.
    pub fn new(id: &str, language: Language, span: Span) -> Self {
        Self {
            id: id.into(),
            language,
            span,
            places: ByPlace::new(),
            transitions: ByTransition::new(),
            globals: Vec::new(),
            capacity_rule: CapacityRule::AfterFiring,
            finals: Finals::Unstated,
            finish_rule: FinishRule::WorkflowNet,
            token_kind: TokenKind::Black,
            token_order: TokenOrder::Fifo,
            continues_after_failure: false,
            buffers_signals: false,
            deadline: None,
            requirements: Vec::new(),
            probes: Vec::new(),
            added_checks: Vec::new(),
            fairness: Fairness::None,
            has_all_inputs: false,
            settings_file: None,
            circumstances: Vec::new(),
            diagnostics: Vec::new(),
            allowances: Vec::new(),
            extents: Vec::new(),
            colouring: None,
            names: names::Names::default(),
        }
    }

    /// An empty net with this model's semantics and deadline.
    pub fn without_net(&self) -> Self {
        Self {
            capacity_rule: self.capacity_rule,
            finish_rule: self.finish_rule,
            token_kind: self.token_kind,
            token_order: self.token_order,
            continues_after_failure: self.continues_after_failure,
            buffers_signals: self.buffers_signals,
            deadline: self.deadline.clone(),
            ..Self::new(&self.id, self.language, self.span.clone())
        }
    }

    /// It does not depend on where the files are.
    pub fn digest(&self) -> String {
        let position = self.span.offset().to_string();
        digest([self.span.file_digest(), &position].into_iter().chain(self.circumstances.iter().map(String::as_str)))
    }

    pub fn by_place<T: Clone>(&self, value: T) -> ByPlace<T> {
        vec![value; self.places.len()].into()
    }

    pub fn by_transition<T: Clone>(&self, value: T) -> ByTransition<T> {
        vec![value; self.transitions.len()].into()
    }

    /// Depth first from the roots in turn: each transition comes after those that follow it, loops aside.
    pub fn postorder(
        &self,
        roots: Vec<TransitionId>,
        after: impl Fn(TransitionId) -> Vec<TransitionId>,
    ) -> Vec<TransitionId> {
        let (mut order, mut is_seen) = (Vec::new(), self.by_transition(false));
        let mut path = vec![(None, roots.into_iter())];
        while let Some((own, successors)) = path.last_mut() {
            checkpoint();
            match successors.find(|&next| !std::mem::replace(&mut is_seen[next], true)) {
                Some(next) => path.push((Some(next), after(next).into_iter())),
                None => {
                    order.extend(*own);
                    path.pop();
                }
            }
        }
        order
    }

    /// That of the first place with a type to which the result is written.
    pub fn result_type(&self, id: TransitionId, index: usize) -> TokenType {
        let is_it = |written: &Written| matches!(written, Written::Result(own) if *own == index);
        let places = self.transitions[id].writes().filter(|(_, written)| is_it(written));
        places
            .map(|(place, _)| self.places[place].token_type)
            .find(|&found| found != TokenType::Any)
            .unwrap_or_default()
    }

    pub fn roles(&self) -> ByPlace<Role> {
        if let Some(colouring) = &self.colouring {
            return colouring.roles.clone();
        }
        let mut roles = self.by_place(Role::default());
        for touch in self.transitions.iter().flat_map(Transition::touches) {
            let role = &mut roles[touch.place];
            role.produced |= touch.adds > 0;
            role.needed |= touch.needs > 0;
            role.drained |= touch.takes > 0 && touch.adds == 0;
            role.connected = true;
        }
        roles
    }
}
