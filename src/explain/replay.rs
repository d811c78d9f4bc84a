//! Runs a path that the engine found on the plain interpreter. Only what it confirms is reported.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

use super::describe::{describe_event, describe_move};
use super::{Inconclusive, Subject, chosen};
use crate::interpreter::{Action, Interpreter, Move, Occurrence, State};
use crate::model::{Event, Query, Time, TransitionId, in_seconds};
use crate::net::knowledge::Witness;
use crate::net::timed::Schedule;
use crate::net::{Cause, Hop, Path};
use crate::report::{Evidence, Step};
use crate::space::Lasso;
use crate::symbolic::ANYTHING;
use crate::words;
use crate::xpath::Value;

pub struct Run {
    pub inputs: BTreeMap<String, Vec<String>>,
    pub steps: Vec<Arc<Step>>,
    pub end: State,
    pub now: Time,
    /// The index of the step at which a lasso's loop begins.
    pub loop_from: usize,
}

impl Run {
    pub fn into_evidence(self, evidence: Evidence) -> Evidence {
        Evidence { inputs: self.inputs, trace: Some(self.steps), ..evidence }
    }

    /// For a run that is shown for how long it lasts.
    pub fn into_timed_evidence(self, message: String) -> Evidence {
        let run_seconds = Some(in_seconds(self.now));
        self.into_evidence(Evidence { run_seconds, ..Evidence::new(message) })
    }

    /// "after step 3 (`pay`)", for the run's last moment; `None` if that is its first.
    pub fn moment(&self) -> Option<String> {
        let last = self.steps.last();
        let step = last.map(|step| {
            let name = step.event.as_ref().map(|event| &event.name).or(step.label.as_ref()).unwrap_or(&step.transition);
            format!("after step {} (`{name}`)", self.steps.len())
        });
        if in_seconds(self.now) <= last.and_then(|step| step.time).unwrap_or(0.0) {
            return step;
        }
        let time = format!("if nothing happens until {} into the run,", words::duration(in_seconds(self.now)));
        Some(step.map_or(time.clone(), |step| format!("{step}, {time}")))
    }
}

/// "given amount = 4, ": what is true from the start of one run need not be true for other inputs.
pub fn premise(inputs: &BTreeMap<String, Vec<String>>) -> String {
    let inputs = Vec::from_iter(inputs.iter().filter(|(_, chosen)| chosen[..] != [ANYTHING]));
    if inputs.is_empty() {
        return String::new();
    }
    let values = |values: &[String]| words::list(values.iter().map(|value| words::value(value)), "and");
    let inputs = inputs.iter().map(|(place, chosen)| format!("{place} = {}", values(chosen)));
    format!("given {}, ", words::list(inputs, "and"))
}

/// A path, with its times and its values.
#[derive(Clone, Copy)]
struct Guide<'g> {
    path: &'g Path,
    schedule: Option<&'g Schedule>,
    witness: Option<&'g Witness>,
}

impl Subject<'_> {
    pub fn replay(self, path: &Path) -> Result<Run, Inconclusive> {
        Ok(self.replay_in_two_parts(path, path.hops.len(), &mut |_| ())?.0)
    }

    pub fn replay_to(self, path: &Path, query: &Query) -> Result<Run, Inconclusive> {
        Some(self.replay(path)?).filter(|run| self.interpreter.satisfies(&run.end, query)).ok_or(Inconclusive::Replay)
    }

    /// Also confirms that the loop returns to the state where it began, clocks aside.
    pub fn replay_cycle(self, lasso: &Lasso) -> Result<Run, Inconclusive> {
        let (run, entry) = self.replay_lasso(lasso)?;
        let net = self.explorer.net;
        if lasso.loop_from < lasso.path.hops.len() && net.encode(&entry) == net.encode(&run.end) {
            Ok(run)
        } else {
            Err(Inconclusive::Replay)
        }
    }

    /// The run, and the state in which its loop begins. Symbolic values are such that the loop can go on for ever.
    pub fn replay_lasso(self, Lasso { path, loop_from }: &Lasso) -> Result<(Run, State), Inconclusive> {
        let recurrent =
            self.net().valued().map(|valued| valued.recurrent(path, *loop_from).ok_or(Inconclusive::NoValues));
        self.replay_in_two_parts(recurrent.transpose()?.as_ref().unwrap_or(path), *loop_from, &mut |_| ())
    }

    /// For the state before each hop, and the last: which of the queries it satisfies.
    pub fn observe(self, path: &Path, queries: &[Query]) -> Result<Vec<Vec<bool>>, Inconclusive> {
        let mut rows = Vec::new();
        let mut note =
            |state: &State| rows.push(queries.iter().map(|query| self.interpreter.satisfies(state, query)).collect());
        let (run, _) = self.replay_in_two_parts(path, 0, &mut note)?;
        note(&run.end);
        Ok(rows)
    }

    pub fn replay_in_two_parts(
        self,
        path: &Path,
        split: usize,
        see: &mut dyn FnMut(&State),
    ) -> Result<(Run, State), Inconclusive> {
        let Some(valued) = self.net().valued() else { return self.play(path, None, split, see) };
        let witness = valued.witness(path).ok_or(Inconclusive::NoValues)?;
        let played = self.play(path, Some(&witness), split, see);
        // The values were found by exact arithmetic, and XPath computes in doubles.
        let is_faithful = |(run, _): &(Run, State)| self.has_same_verdicts(&run.end, &self.net().end_of(path));
        played.ok().filter(is_faithful).ok_or(Inconclusive::NoValues)
    }

    fn has_same_verdicts(self, state: &State, counters: &[u64]) -> bool {
        let is_tested = |&id: &TransitionId| self.net().valued().is_some_and(|it| it.knowledge.program.is_tested(id));
        let agrees = |id| self.interpreter.is_enabled(state, id) == self.net().satisfies(counters, &Query::Ready(id));
        self.model.transitions.indices().filter(is_tested).all(agrees)
    }

    fn play(
        self,
        path: &Path,
        witness: Option<&Witness>,
        split: usize,
        see: &mut dyn FnMut(&State),
    ) -> Result<(Run, State), Inconclusive> {
        let net = self.explorer.net;
        let schedule = match (&path.schedule, net.timed()) {
            (None, Some(timed)) => Some(timed.schedule(path, Some).ok_or(Inconclusive::Replay)?),
            (given, _) => given.clone(),
        };
        let starts = match witness {
            Some(witness) => vec![self.interpreter.start_with(witness.start.clone())],
            None => self.interpreter.starts().map_err(|_| Inconclusive::Replay)?,
        };
        let start =
            starts.into_iter().find(|state| net.agrees_fully(state, &path.start)).ok_or(Inconclusive::Replay)?;
        let mut run = Run {
            inputs: chosen_inputs(self.interpreter, &start),
            steps: Vec::new(),
            end: start,
            now: 0,
            loop_from: 0,
        };
        let guide = Guide { path, schedule: schedule.as_ref(), witness };
        self.follow(&mut run, guide, 0..split, see).ok_or(Inconclusive::Replay)?;
        let middle = run.end.clone();
        run.loop_from = run.steps.len();
        self.follow(&mut run, guide, split..path.hops.len(), see).ok_or(Inconclusive::Replay)?;
        schedule.iter().try_for_each(|schedule| self.wait_until(&mut run, schedule.end)).ok_or(Inconclusive::Replay)?;
        if net.agrees_fully(&run.end, &net.end_of(path)) { Ok((run, middle)) } else { Err(Inconclusive::Replay) }
    }

    fn wait_until(self, run: &mut Run, time: Time) -> Option<()> {
        let wait = time - std::mem::replace(&mut run.now, time);
        let is_allowed = wait == 0
            || (wait > 0 && self.interpreter.longest_wait(&run.end).is_none_or(|(longest, _)| wait <= longest));
        is_allowed.then(|| self.interpreter.wait(&mut run.end, wait))
    }

    fn follow(
        self,
        run: &mut Run,
        Guide { path, schedule, witness }: Guide,
        part: Range<usize>,
        see: &mut dyn FnMut(&State),
    ) -> Option<()> {
        let shows_time = self.model.states_time();
        let mut plain_steps = HashMap::new();
        for index in part {
            let hop = &path.hops[index];
            see(&run.end);
            schedule.iter().try_for_each(|schedule| self.wait_until(run, *schedule.times.get(index)?))?;
            let mut step = match self.explorer.net.rules[hop.rule].cause {
                Cause::Step(action) => {
                    let step = match witness {
                        Some(witness) => chosen::step(self.interpreter, &run.end, action, &witness.moves[index])?,
                        None => self.move_for(&mut run.end, action, hop)?,
                    };
                    self.take_step(&mut run.end, &step, &mut plain_steps)
                }
                Cause::Event(event) => {
                    let occurrence = match witness {
                        Some(witness) => chosen::occurrence(self.interpreter, &run.end, event, &witness.moves[index])?,
                        None => self.occurrence_for(&run.end, event, hop)?,
                    };
                    self.interpreter.occur(&mut run.end, &occurrence);
                    Arc::new(describe_event(self.interpreter, &occurrence, &run.end))
                }
                Cause::LowerBoundExpiry(_) => continue,
                Cause::Composite => return None,
            };
            if shows_time {
                Arc::make_mut(&mut step).time = Some(in_seconds(run.now));
            }
            run.steps.push(step);
        }
        Some(())
    }

    /// Whether a choice led where the engine went.
    fn matches(self, after: &State, hop: &Hop) -> bool {
        let net = self.explorer.net;
        net.agrees(after, net.rules[hop.rule].writes().iter().copied().zip(hop.written.iter().copied()))
    }

    /// The interpreter's move for a hop. The state is left as it was.
    pub fn move_for(self, state: &mut State, action: Action, hop: &Hop) -> Option<Move> {
        let moves = self.interpreter.moves(state, action).ok()?;
        let is_only = moves.len() == 1;
        moves
            .into_iter()
            .find(|step| is_only || self.interpreter.preview(state, step, |after| self.matches(after, hop)))
    }

    pub fn occurrence_for(self, state: &State, event: Event, hop: &Hop) -> Option<Occurrence> {
        let occurrences = self.interpreter.occurrences(state, event);
        let is_only = occurrences.len() == 1;
        occurrences.into_iter().find(|occurrence| {
            is_only || {
                let mut after = state.clone();
                self.interpreter.occur(&mut after, occurrence);
                self.matches(&after, hop)
            }
        })
    }

    fn take_step(self, state: &mut State, step: &Move, plain_steps: &mut HashMap<Action, Arc<Step>>) -> Arc<Step> {
        let (interpreter, transition) = (self.interpreter, &self.model.transitions[step.action.transition]);
        interpreter.apply(state, step);
        let is_plain = transition.variables.is_empty()
            && transition.guard.is_none()
            && transition.timing.sends.is_empty()
            && step.replaced.is_empty()
            && step.outcome == Default::default();
        let described = || Arc::new(describe_move(interpreter, step, state));
        if is_plain { Arc::clone(plain_steps.entry(step.action).or_insert_with(described)) } else { described() }
    }
}

fn chosen_inputs(interpreter: Interpreter, start: &State) -> BTreeMap<String, Vec<String>> {
    let chosen = interpreter.model.places.iter().zip(&start.places).filter(|(place, tokens)| place.tokens != **tokens);
    chosen.map(|(place, tokens)| (place.id.clone(), tokens.iter().map(Value::to_string).collect())).collect()
}
