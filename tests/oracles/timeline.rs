//! Critical paths and waits against the interpreter's states along the same run.

use std::collections::BTreeMap;
use std::time::Duration;

use gwcheck::internals::modules::check;
use gwcheck::internals::modules::check::timing::{SHORT_RUN, add_timelines};
use gwcheck::internals::modules::dataflow::{Dataflow, Sight};
use gwcheck::internals::modules::explain::timeline::timeline;
use gwcheck::internals::modules::interpreter::{Hindrance, Interpreter, State, StepKind};
use gwcheck::internals::modules::model::{Model, PlaceId, Time, TransitionId, Trigger, from_seconds};
use gwcheck::internals::modules::options::{Check, Options, TokenOrder};
use gwcheck::internals::modules::replay::{Player, Script};
use gwcheck::internals::modules::report::{EventKind, Evidence, Segment, SegmentKind, Step, Timeline, Wait};
use gwcheck::internals::modules::search::Tuning;

use super::timed::for_each_model;
use super::{budget, load};

struct Run<'r> {
    interpreter: Interpreter<'r>,
    steps: Vec<Step>,
    /// Before each step, and after the last.
    states: Vec<State>,
    length: Time,
    context: String,
}

fn span(segment: &Segment) -> (Time, Time) {
    (from_seconds(segment.from_seconds), from_seconds(segment.to_seconds))
}

impl<'r> Run<'r> {
    fn play(interpreter: Interpreter<'r>, evidence: &Evidence, context: &str) -> Self {
        let script = Script::of(evidence);
        let mut player = Player::new(interpreter, &script);
        let mut states = vec![player.state.clone()];
        for step in &script.steps {
            player.step(step).unwrap();
            states.push(player.state.clone());
        }
        let trace = Vec::from_iter(script.steps.iter().map(|step| (step.time, &step.transition, step.step)));
        let context = format!("{context}\n{trace:?}\n{:#?}", evidence.timeline);
        Self { interpreter, steps: script.steps, states, length: from_seconds(evidence.run_seconds.unwrap()), context }
    }

    fn model(&self) -> &'r Model {
        self.interpreter.model
    }

    fn id(&self, name: &str) -> TransitionId {
        self.model().transitions.position(|transition| transition.id == name).unwrap()
    }

    fn place(&self, name: &str) -> Option<PlaceId> {
        self.model().places.position(|place| place.id == name)
    }

    fn time(&self, step: usize) -> Time {
        self.steps.get(step).map_or(self.length, |step| from_seconds(step.time.unwrap()))
    }

    /// The states in which some time between the two passes.
    fn states_during(&self, (from, to): (Time, Time)) -> impl Iterator<Item = &State> {
        let since = |index: usize| index.checked_sub(1).map_or(0, |before| self.time(before));
        let overlaps = move |&index: &usize| since(index).max(from) < self.time(index).min(to);
        (0..self.states.len()).filter(overlaps).map(|index| &self.states[index])
    }

    fn steps_at(&self, time: Time) -> impl Iterator<Item = (usize, &Step)> {
        self.steps.iter().enumerate().filter(move |&(index, _)| self.time(index) == time)
    }

    fn has_no_gap(&self, path: &[Segment]) {
        let ends = Vec::from_iter([0].into_iter().chain(path.iter().map(|segment| span(segment).1)));
        let starts = Vec::from_iter(path.iter().map(|segment| span(segment).0).chain([self.length]));
        assert_eq!(starts, ends, "{}", self.context);
        assert!((path.iter().map(|segment| segment.share).sum::<f64>() - 1.0).abs() < 1e-9, "{}", self.context);
    }

    fn is_real(&self, segment: &Segment) -> bool {
        let (from, to) = span(segment);
        if segment.kind == SegmentKind::Idle {
            return self.states_during((from, to)).all(|state| state.running.is_empty());
        }
        let (id, start) = (self.id(&segment.transition), self.time(segment.step));
        let (trigger, duration) = (self.model().trigger(id), self.model().duration(id));
        let always = |holds: &dyn Fn(&State) -> bool| self.states_during((from, to)).all(holds);
        let has_ended =
            self.steps_at(to).any(|(_, it)| it.step == StepKind::End && it.transition == segment.transition);
        let is_change = |step: &Step| step.event.as_ref().is_some_and(|it| it.kind == EventKind::ConditionChangeEvent);
        let fits = match segment.kind {
            SegmentKind::Operation => {
                let is_long_enough = (has_ended && to - from >= duration.least) || to == self.length;
                let is_running = always(&|state| !state.instances(id).is_empty());
                from == start && is_running && is_long_enough && duration.most.is_none_or(|most| to - from <= most)
            }
            SegmentKind::Timer => {
                to == start
                    && trigger == Some(&Trigger::After(to - from))
                    && always(&|state| state.pending.timers.contains_key(&id))
            }
            SegmentKind::Clock => to == start && matches!(trigger, Some(Trigger::When { .. })),
            SegmentKind::Event => to == start && matches!(trigger, Some(Trigger::Event(_))),
            SegmentKind::Environment => to <= start && self.steps_at(to).any(|(_, step)| is_change(step)),
            _ => (from, to) == (start, start),
        };
        let step = &self.steps[segment.step];
        fits && step.transition == segment.transition && matches!(step.step, StepKind::Fire | StepKind::Start)
    }

    /// A step of the earlier one, at the time where they meet, has done something that the later one depends on.
    fn is_dependency(&self, earlier: &Segment, later: &Segment) -> bool {
        if later.kind == SegmentKind::Idle || later.step == earlier.step {
            return later.via.is_none();
        }
        let id = self.id(&later.transition);
        let Some(via) = &later.via else {
            return earlier.transition == later.transition && later.kind == SegmentKind::Timer;
        };
        let is_cause = |(index, step): (usize, &Step)| {
            let Some(place) = self.place(via) else {
                return step.sends.contains(via) && self.model().trigger(id) == Some(&Trigger::Signal(via.clone()));
            };
            let [before, after] = [index, index + 1].map(|index| &self.states[index]);
            let has_made_room = self.interpreter.occupancy(after, place) < self.interpreter.occupancy(before, place);
            let has_changed = before.places[place] != after.places[place];
            let is_limited = self.model().places[place].capacity.is_some();
            let own = self.model().transitions[id].touch(place);
            // A write arc makes a new token, which may look like the old.
            let writes = self.model().transitions[self.id(&step.transition)].writes().any(|write| write.0 == place);
            own.is_some_and(|it| {
                (it.needs > 0 && (has_changed || writes)) || (it.adds > 0 && is_limited && has_made_room)
            })
        };
        let is_earlier = |&(index, step): &(usize, &Step)| {
            (earlier.step..later.step).contains(&index)
                && step.transition == earlier.transition
                && step.step != StepKind::Event
        };
        self.steps_at(span(later).0).filter(is_earlier).any(is_cause)
    }

    fn is_real_wait(&self, wait: &Wait) -> bool {
        let (id, place) = (self.id(&wait.transition), self.place(&wait.place).unwrap());
        let (transition, (from, to)) =
            (&self.model().transitions[id], [wait.from_seconds, wait.to_seconds].map(from_seconds).into());
        let is_short = |state: &State| {
            self.interpreter.hindrances(state, id).iter().any(|hindrance| match *hindrance {
                Hindrance::Missing { place: missing, .. } => !wait.for_room && missing == place,
                Hindrance::Full(full) => wait.for_room && full == place,
                _ => false,
            })
        };
        // With anything else to hold it back, it need not have taken what was there.
        let is_plain = transition.conditions.is_empty()
            && transition.timing.trigger.is_none()
            && transition.touches().iter().all(|touch| self.model().places[touch.place].capacity.is_none())
            && transition.touches().iter().filter(|touch| touch.needs > 0).count() == 2;
        let has_work =
            |state: &State| transition.touches().iter().any(|it| it.takes > 0 && !state.places[it.place].is_empty());
        let touch_of = |name: &str| self.model().transitions[self.id(name)].touch(place).copied().unwrap_or_default();
        let (holder, releaser) = (touch_of(&wait.held_by), touch_of(&wait.released_by));
        from < to
            && to <= self.time(wait.step)
            && self.steps[wait.step].transition == wait.transition
            && self.steps_at(to).any(|(index, step)| index < wait.step && step.transition == wait.released_by)
            && (if wait.for_room { releaser.takes > 0 } else { releaser.adds > 0 || releaser.replaces })
            && (holder.takes > 0 || wait.held_by == wait.released_by)
            && self.states_during((from, to)).all(has_work)
            && (!is_plain || self.states_during((from, to)).all(is_short))
    }

    /// Together, the segments of operations cover just the time for which operations run.
    fn has_all_work(&self, timeline: &Timeline) {
        let segments = timeline.critical_path.iter().chain(&timeline.off_path);
        let drawn = segments.filter(|segment| segment.kind == SegmentKind::Operation).map(span);
        let instances = |index: usize| self.states[index].running.values().map(Vec::len).sum::<usize>() as Time;
        let worked = (1..self.states.len()).map(|index| instances(index) * (self.time(index) - self.time(index - 1)));
        assert_eq!(drawn.map(|(from, to)| to - from).sum::<Time>(), worked.sum::<Time>(), "{}", self.context);
    }

    fn confirm(&self, timeline: &Timeline) {
        let (path, context) = (&timeline.critical_path, &self.context);
        self.has_no_gap(path);
        self.has_all_work(timeline);
        assert_eq!(path[0].via, None, "{context}");
        for segment in path.iter().chain(&timeline.off_path) {
            assert!(self.is_real(segment), "{segment:?}\n{context}");
        }
        for pair in path.windows(2) {
            assert!(self.is_dependency(&pair[0], &pair[1]), "{pair:?}\n{context}");
        }
        for wait in &timeline.waits {
            assert!(self.is_real_wait(wait), "{wait:?}\n{context}");
            assert_eq!(wait.critical, path.iter().any(|segment| segment.step == wait.step), "{context}");
        }
    }
}

#[test]
fn the_critical_path_has_no_gap_and_each_link_and_wait_is_real() {
    let mut tally: BTreeMap<String, usize> = BTreeMap::new();
    let mut options = Options::default();
    (options.checks, options.reduce) = (vec![Check::Deadline], false);
    for_each_model(1000, |model, context| {
        let report = check::check(model, &options, Sight::Conditions, Tuning::sequential(), &budget(600));
        let dataflow = Dataflow::of(model, Sight::Conditions);
        let mut runs = vec![report.checks[0].evidence.clone()];
        runs.extend(report.times.into_iter().flat_map(|times| times.fastest.into_iter().chain([times.slowest])));
        // A run that is cut off after its first half, and one that is cut off just before its end.
        for whole in runs.clone().iter().filter(|run| run.run_seconds.is_some()).take(1) {
            let steps = whole.trace.as_ref().unwrap();
            for kept in [steps.len() / 2, steps.len().saturating_sub(1)].into_iter().filter(|&kept| kept < steps.len())
            {
                let mut part = whole.clone();
                (part.trace, part.run_seconds) = (Some(steps[..kept].to_vec()), steps[kept].time);
                runs.push(part);
            }
        }
        for mut evidence in runs.into_iter().filter(|run| run.run_seconds > Some(0.0)) {
            evidence.timeline = timeline(model, &evidence).map(Box::new);
            let timeline = evidence.timeline.as_ref().unwrap_or_else(|| panic!("no timeline\n{context}"));
            Run::play(Interpreter::new(model, &dataflow), &evidence, context).confirm(timeline);
            let kinds = timeline.critical_path.iter().map(|segment| format!("{:?}", segment.kind));
            let waits = timeline.waits.iter().map(|wait| if wait.for_room { "room" } else { "resource" }.into());
            kinds.chain(waits).for_each(|kind| *tally.entry(kind).or_default() += 1);
        }
    });
    println!("{tally:?}");
    for kind in ["Operation", "Instant", "Timer", "Clock", "Event", "Idle", "resource"] {
        assert!(tally.get(kind) > Some(&10), "{kind} is rare: {tally:?}");
    }
}

#[test]
fn the_timeline_of_a_long_run_gives_way_to_the_time_limit_and_says_so() {
    let text = "<workflow><place ID='a'><token><control>true</control></token></place><place ID='b'/>
        <transition ID='t'><property name='check.duration'>PT1S</property>
        <inputPlace placeID='a'/><outputPlace placeID='b'/></transition></workflow>";
    let (model, budget) = (load(text, TokenOrder::Fifo), budget(100));
    let mut report = check::check(&model, &Options::default(), Sight::Conditions, Tuning::sequential(), &budget);
    let slowest = &mut report.times.as_mut().unwrap().slowest;
    assert!(slowest.timeline.take().is_some());
    slowest.trace = slowest.trace.take().map(|steps| vec![steps; SHORT_RUN].concat());
    add_timelines(&model, &budget.part(Duration::ZERO), &mut report);
    assert_eq!(report.times.unwrap().slowest.timeline, None);
    assert!(report.diagnostics.iter().any(|note| note.message.starts_with("the critical path and the waits are")));
}
