//! Runs a path that the engine found on the plain interpreter. Only what it confirms is reported.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;

use super::{Setback, Subject};
use crate::expr::{Value, syntax};
use crate::interpreter::{Interpreter, Move, State, StepKind};
use crate::model::Query;
use crate::net::{Hop, Path};
use crate::report::{Evidence, Step};
use crate::space::Lasso;

pub struct Run {
    pub inputs: BTreeMap<String, Vec<String>>,
    pub steps: Vec<Arc<Step>>,
    pub end: State,
}

impl Run {
    pub fn into_evidence(self, evidence: Evidence) -> Evidence {
        Evidence { inputs: self.inputs, trace: Some(self.steps), ..evidence }
    }

    /// "step 3 (`pay`)", counted from 1.
    pub fn name_step(&self, number: usize) -> String {
        let step = &self.steps[number - 1];
        format!("step {number} (`{}`)", step.label.as_ref().unwrap_or(&step.transition))
    }
}

impl Subject<'_> {
    pub fn replay(self, path: &Path) -> Result<Run, Setback> {
        let net = self.engine.net;
        let starts = self.interpreter.starts().map_err(|_| Setback::Replay)?;
        let start = starts.into_iter().find(|state| net.encode(state) == path.start).ok_or(Setback::Replay)?;
        let mut run = Run { inputs: chosen_inputs(self.interpreter, &start), steps: Vec::new(), end: start };
        self.follow(&mut run, &path.hops)?;
        if net.encode(&run.end) == net.end_of(path) { Ok(run) } else { Err(Setback::Replay) }
    }

    pub fn replay_to(self, path: &Path, query: &Query) -> Result<Run, Setback> {
        Some(self.replay(path)?).filter(|run| self.interpreter.satisfies(&run.end, query)).ok_or(Setback::Replay)
    }

    /// Also confirms that the loop returns to the state where it began.
    pub fn replay_cycle(self, lasso: &Lasso) -> Result<Run, Setback> {
        let (run, entry) = self.replay_lasso(lasso)?;
        let net = self.engine.net;
        if lasso.loop_from < run.steps.len() && net.encode(&entry) == net.encode(&run.end) {
            Ok(run)
        } else {
            Err(Setback::Replay)
        }
    }

    /// The run, and the state in which its loop begins.
    pub fn replay_lasso(self, Lasso { path, loop_from }: &Lasso) -> Result<(Run, State), Setback> {
        let mut run = self.replay(&Path { start: path.start.clone(), hops: path.hops[..*loop_from].to_vec() })?;
        let entry = run.end.clone();
        self.follow(&mut run, &path.hops[*loop_from..])?;
        Ok((run, entry))
    }

    fn follow(self, run: &mut Run, hops: &[Hop]) -> Result<(), Setback> {
        let (net, interpreter) = (self.engine.net, self.interpreter);
        let mut plain_steps = HashMap::new();
        for hop in hops {
            let rule = &net.rules[hop.rule];
            let mut moves = interpreter.moves(&run.end, rule.action).map_err(|_| Setback::Replay)?;
            if moves.len() > 1 {
                let arrives = |step: &Move| {
                    let mut next = run.end.clone();
                    interpreter.apply(&mut next, step);
                    rule.writes()
                        .iter()
                        .zip(&hop.written)
                        .all(|(&counter, &value)| net.value_in(&next, counter) == value)
                };
                moves = Vec::from_iter(moves.into_iter().find(arrives));
            }
            let step = moves.first().ok_or(Setback::Replay)?;
            interpreter.apply(&mut run.end, step);
            let transition = &self.model.transitions[rule.action.transition];
            let is_plain = transition.variables.is_empty()
                && step.written.iter().all(|value| *value == Value::control(true))
                && step.outcome == Default::default();
            let described = || Arc::new(describe(interpreter, step));
            run.steps.push(if is_plain {
                Arc::clone(plain_steps.entry(hop.rule).or_insert_with(described))
            } else {
                described()
            });
        }
        Ok(())
    }
}

fn chosen_inputs(interpreter: Interpreter, start: &State) -> BTreeMap<String, Vec<String>> {
    let chosen = interpreter.model.places.iter().zip(&start.places).filter(|(place, tokens)| place.tokens != **tokens);
    chosen.map(|(place, tokens)| (place.id.clone(), tokens.iter().map(Value::to_string).collect())).collect()
}

pub fn describe(interpreter: Interpreter, step: &Move) -> Step {
    let (model, id) = (interpreter.model, step.action.transition);
    let transition = &model.transitions[id];
    let known =
        |(name, value): (&str, &Value)| (*value != Value::Unknown).then(|| (name.to_owned(), value.to_string()));
    let results = transition.results.iter().map(|result| result.name.as_str()).zip(&step.outcome.results);
    let mut writes = BTreeMap::<_, Vec<_>>::new();
    for ((place, written), value) in transition.writes().zip(&step.written) {
        // A plain copy says nothing that the variables do not.
        let is_computed = written
            .expression()
            .is_some_and(|expression| !matches!(syntax::variable_path(&expression.syntax), Some((_, []))));
        if is_computed && *value != Value::Unknown {
            writes.entry(model.places[place].id.clone()).or_default().push(value.to_string());
        }
    }
    Step {
        transition: transition.id.clone(),
        label: transition.label.clone(),
        step: step.action.kind,
        line: transition.span.line(),
        variables: interpreter.scope(id, &step.binding).into_iter().filter_map(known).collect(),
        values: results.filter_map(known).filter(|_| step.action.kind != StepKind::Start).collect(),
        writes,
        failed: step.outcome.failed,
    }
}
