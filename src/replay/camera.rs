//! Plays each trace of a report, to see where the tokens go.

use super::picture::{outline, values};
use super::player::Player;
use super::{Script, parts};
use crate::dataflow::{Dataflow, Sight};
use crate::explain::waiting_in_vain;
use crate::interpreter::{Interpreter, State};
use crate::model::{Goal, Model, PlaceId, TransitionId};
use crate::options::Check;
use crate::report::{CheckReport, Evidence, Film, Frame, ModelReport, Picture, Verdict};
use crate::words;

/// Of all frames of a model together, by [`Frame::size`].
const MAX_FOOTAGE: usize = 50_000;
/// Each step costs a look at each node. This is for all traces of a model together.
const MAX_LOOKS: usize = 50_000_000;
/// Of a larger net, not even parts are drawn.
const MAX_NODES: usize = 50_000;

pub fn illustrate(model: &Model, report: &ModelReport) -> Picture {
    let nodes = model.places.len() + model.transitions.len();
    let excess = Picture::excess(nodes, model.transitions.iter().map(|transition| transition.arcs().len()).sum());
    let has_finding = report.checks.iter().any(|check| check.verdict == Verdict::Violated);
    if let Some(reason) = excess.as_ref().filter(|_| nodes > MAX_NODES || !has_finding) {
        return Picture::omitted(reason);
    }
    let (dataflow, goal) = (Dataflow::of(model, Sight::Conditions), Goal::of(model));
    let interpreter = Interpreter::new(model, &dataflow);
    let mut camera = Camera { interpreter, goal: &goal, report, footage: 0, looks: 0 };
    let owners = report.checks.iter().flat_map(|check| check.findings().map(move |_| Some(check)));
    let mut failures_first = Vec::from_iter(report.evidence().zip(owners.chain(std::iter::repeat(None))).enumerate());
    failures_first.sort_by_key(|(_, (_, check))| !check.is_some_and(CheckReport::is_failure));
    let mut picture = Picture { films: vec![None; failures_first.len()], ..outline(model) };
    for (index, (evidence, check)) in failures_first {
        if evidence.trace.is_some() {
            match camera.film(evidence, check) {
                Ok(film) => picture.films[index] = Some(film),
                Err(reason) => picture.unplayed.push((index, reason)),
            }
        } else if check.is_some_and(|check| check.is(Check::NoDeadTransitions) && check.verdict == Verdict::Violated) {
            let dead = evidence.elements.iter().filter_map(|id| model.find_transition(id));
            let (frames, culprits) =
                (vec![picture.start.clone()], dead.map(|id| model.places.len() + id.index()).collect());
            picture.films[index] = Some(Film { frames, culprits, fault: "Never fires".into(), ..Film::default() });
        }
    }
    parts::choose(&mut picture);
    match excess {
        Some(reason) => parts::crop(picture, reason),
        None => picture,
    }
}

struct Camera<'a> {
    interpreter: Interpreter<'a>,
    goal: &'a Goal,
    report: &'a ModelReport,
    /// The size of the frames so far.
    footage: usize,
    looks: usize,
}

impl Camera<'_> {
    /// Or why there is none.
    fn film(&mut self, evidence: &Evidence, check: Option<&CheckReport>) -> Result<Film, String> {
        let (interpreter, model) = (self.interpreter, self.interpreter.model);
        let (nodes, steps) =
            (model.places.len() + model.transitions.len(), evidence.trace.as_deref().unwrap_or_default());
        // A step has a cost of its own too.
        let looks = steps.len() * nodes.max(500);
        if self.looks + looks > MAX_LOOKS {
            return Err(format!("it has {}, which would take too long on this net", words::count(steps.len(), "step")));
        }
        self.has_room()?;
        self.looks += looks;
        let mut player = Player::new(interpreter, &Script { inputs: evidence.inputs.clone(), ..Script::default() });
        let play = |player: &mut Player, step| {
            player.taken.clear();
            player.step(step).map_err(|_| "its steps could not be followed on the model")
        };
        let (skipped, steps) = steps.split_at(Picture::skipped(steps.len()));
        skipped.iter().try_for_each(|step| play(&mut player, step))?;
        let mut shown = vec![(0, String::new()); nodes];
        let mut film = Film { frames: vec![self.frame(&player.state, None, &mut shown)], ..Film::default() };
        for step in steps {
            self.has_room()?;
            play(&mut player, step)?;
            let changed = || model.places.iter().position(|place| step.values.contains_key(&place.id));
            let actor =
                model.find_transition(&step.transition).map(|id| model.places.len() + id.index()).or_else(changed);
            film.frames.push(self.frame(&player.state, actor, &mut shown));
        }
        self.mark_faults(&mut film, &player.state, evidence, check);
        Ok(film)
    }

    fn mark_faults(&self, film: &mut Film, end: &State, evidence: &Evidence, check: Option<&CheckReport>) {
        let (model, is) = (self.interpreter.model, |wanted| check.is_some_and(|check| check.is(wanted)));
        // With several cases, the fault may be on a copy of the element.
        let is_element = |id: &str| {
            let original =
                id.rsplit_once('#').filter(|_| self.report.cases > Some(1)).map(|(it, _)| it.trim_end_matches('#'));
            evidence.elements.iter().any(|element| element == id || Some(&**element) == original)
        };
        let mut mark = |fault: &str, least: u64, is_culprit: &dyn Fn(PlaceId) -> bool| {
            let places = model.places.indices().filter(|&place| end.places[place].len() >= least && is_culprit(place));
            (film.fault, film.culprits) = (fault.into(), places.map(PlaceId::index).collect());
        };
        if is(Check::Safe) {
            mark("Too many tokens on", 2, &|place| is_element(&model.places[place].id));
        } else if is(Check::Bounded) {
            mark("Tokens pile up on", 1, &|place| is_element(&model.places[place].id));
        } else if is(Check::CleanFinish) {
            mark("Left behind on", 1, &|place| is_element(&model.places[place].id));
        } else if self.interpreter.satisfies(end, &self.goal.deadlock()) {
            mark("Tokens wait on", 1, &|place| self.goal.strands[place] || is_element(&model.places[place].id));
            for (id, why) in waiting_in_vain(self.interpreter, self.goal, end, &self.report.diagnostics) {
                film.stuck.push((model.places.len() + id.index(), why));
            }
        }
    }

    fn has_room(&self) -> Result<(), String> {
        if self.footage > MAX_FOOTAGE {
            return Err("the runs of this model are too long to play them all".into());
        }
        Ok(())
    }

    /// `shown` has each node's count and values in the frame before.
    fn frame(&mut self, state: &State, actor: Option<usize>, shown: &mut [(u64, String)]) -> Frame {
        let model = self.interpreter.model;
        let transition = actor.and_then(|node| node.checked_sub(model.places.len())).map(|id| &model.transitions[id]);
        let mut frame = Frame { actor, changes: Vec::new() };
        for (node, before) in shown.iter_mut().enumerate() {
            let now = match state.places.get(node) {
                Some(tokens) => {
                    // Values are slow to write out, and only the actor or the environment can change them.
                    let is_untouched =
                        transition.is_some_and(|transition| transition.touch(PlaceId::new(node)).is_none());
                    if is_untouched && model.places[node].values.is_empty() {
                        continue;
                    }
                    (tokens.len(), values(tokens))
                }
                None => (state.instances(TransitionId::new(node - model.places.len())).len() as u64, String::new()),
            };
            if now != *before {
                frame.changes.push((node, now.0, now.1.clone()));
                *before = now;
            }
        }
        self.footage += frame.size();
        frame
    }
}
