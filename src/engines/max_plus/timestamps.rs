//! Max-plus analysis: gives each token its earliest and its latest time, along the graph of choices.
//!
//! A sequence adds, a join takes the maximum, and a timeout caps. Where branches meet, their times
//! are joined into one interval. Time spent waiting for a pool is covered by Graham's bound for list
//! scheduling: while a step waits, all `m` tokens are at work, so all waits together last at most the
//! work divided by `m`. In return, a job that holds a token counts only `1 - 1/m` of its time.

use std::rc::Rc;

use bitvec::vec::BitVec;
use hashbrown::HashMap;

use super::choices::{Choices, Occurrence};
use super::roles::Roles;
use crate::budget::checkpoint;
use crate::interpreter::Interpreter;
use crate::model::{ByPlace, MILLISECOND, PlaceId, Time, TransitionId, Trigger};

/// A time multiplied by a common multiple of the pools' sizes, so that shares of it are whole.
type Scaled = i128;
const NEVER: Scaled = 1 << 100;
const MAX_SCALE: Scaled = 1 << 30;

/// A set of places.
type Places = BitVec<u64>;

#[derive(Clone)]
struct Stamp {
    earliest: Time,
    latest: Scaled,
    /// The places on which this token may lead to another, since it follows from all that assumed them empty.
    may_fill: Rc<Places>,
}

/// What is known of all runs that come to one node.
#[derive(Clone)]
struct Situation {
    /// Of the marked places. A crowded place keeps the latest time of any token that it has had.
    stamps: HashMap<PlaceId, Stamp>,
    assumed_empty: Places,
    /// Of the last step so far.
    earliest: Time,
    latest: Scaled,
    /// The work on each pool, divided by its size.
    waits: Scaled,
}

/// A stretch, by its node and its index there.
pub type Way = (usize, usize);

#[derive(Clone, Copy, Default)]
pub struct Bounds {
    pub earliest: Time,
    /// `None` if a wait has no limit.
    pub latest: Option<Time>,
    /// The ways into the node that look fastest and slowest.
    pub fastest: Option<Way>,
    pub slowest: Option<Way>,
}

pub struct Timestamps {
    /// By node.
    pub bounds: Vec<Bounds>,
    /// By place: it may hold two tokens at once.
    pub is_crowded: ByPlace<bool>,
    /// A stretch on which only the environment can end a wait.
    pub waits_for_environment: Option<Way>,
}

impl Timestamps {
    /// `None` if an assumption of the graph does not hold, so that it may lack some runs.
    pub fn of(interpreter: Interpreter, roles: &Roles, choices: &Choices, order: &[usize]) -> Option<Self> {
        let model = interpreter.model;
        let mut scale: Scaled = 1;
        for size in roles.pools.iter().map(|pool| Scaled::from(model.places[pool.place].tokens.len())) {
            scale = Some(if scale % size == 0 { scale } else { scale * size }).filter(|&scale| scale <= MAX_SCALE)?;
        }
        let mut pass = Pass { interpreter, roles, scale, is_crowded: model.by_place(false), is_stale: true };
        loop {
            pass.is_stale = false;
            let found = pass.run(choices, order)?;
            if !pass.is_stale {
                return Some(found);
            }
        }
    }
}

struct Pass<'p> {
    interpreter: Interpreter<'p>,
    roles: &'p Roles<'p>,
    scale: Scaled,
    is_crowded: ByPlace<bool>,
    /// A place has turned out crowded, so what was found before must be found again.
    is_stale: bool,
}

impl Pass<'_> {
    fn run(&mut self, choices: &Choices, order: &[usize]) -> Option<Timestamps> {
        let mut situations: Vec<Option<Situation>> = vec![None; choices.nodes.len()];
        let (mut bounds, mut records) =
            (vec![Bounds::default(); situations.len()], vec![(NEVER, -1); situations.len()]);
        let mut waits_for_environment = None;
        for &node in order {
            let before = match situations[node].take() {
                Some(situation) => situation,
                None => self.start(choices, node)?,
            };
            let latest = (before.latest + before.waits) / self.scale;
            // The slowest run of a net with whole milliseconds takes whole milliseconds.
            bounds[node].latest = Time::try_from(latest).ok().map(|time| time / MILLISECOND * MILLISECOND);
            bounds[node].earliest = before.earliest;
            for (index, stretch) in choices.nodes[node].stretches.iter().enumerate() {
                let mut after = before.clone();
                for occurrence in &stretch.occurrences {
                    self.take(&mut after, occurrence)?;
                    if self.only_waits_for_events(occurrence) {
                        waits_for_environment.get_or_insert((node, index));
                    }
                }
                let ((early, late), (earliest, latest)) = (after.totals(), &mut records[stretch.target]);
                if early < *earliest {
                    (*earliest, bounds[stretch.target].fastest) = (early, Some((node, index)));
                }
                if late > *latest {
                    (*latest, bounds[stretch.target].slowest) = (late, Some((node, index)));
                }
                match &mut situations[stretch.target] {
                    Some(known) => known.join(after),
                    unknown => *unknown = Some(after),
                }
            }
        }
        Some(Timestamps { bounds, is_crowded: self.is_crowded.clone(), waits_for_environment })
    }

    fn start(&mut self, choices: &Choices, node: usize) -> Option<Situation> {
        let none = Places::repeat(false, self.is_crowded.len());
        let (stamp, mut stamps) = (Stamp { earliest: 0, latest: 0, may_fill: Rc::new(none.clone()) }, HashMap::new());
        for (place, tokens) in choices.nodes[node].marking.iter().filter(|entry| self.roles.is_flow(entry.0)) {
            if tokens.len() > 1 {
                self.crowd(*place)?;
            }
            stamps.insert(*place, stamp.clone());
        }
        Some(Situation { stamps, assumed_empty: none, earliest: 0, latest: 0, waits: 0 })
    }

    fn crowd(&mut self, place: PlaceId) -> Option<()> {
        if !std::mem::replace(&mut self.is_crowded[place], true) {
            self.is_stale = true;
            return self.roles.may_be_crowded(place, self.interpreter.dataflow.sees(place)).then_some(());
        }
        Some(())
    }

    fn only_waits_for_events(&self, occurrence: &Occurrence) -> bool {
        occurrence.rivals.iter().all(|&id| matches!(self.interpreter.model.trigger(id), Some(Trigger::Event(_))))
    }

    /// When a transition would begin, if nothing else took its tokens.
    fn beginning(&self, situation: &Situation, id: TransitionId) -> (Time, Scaled) {
        let stamps = || self.roles.inputs(id).filter_map(|touch| situation.stamps.get(&touch.place));
        let earliest = stamps().map(|stamp| stamp.earliest).max().unwrap_or(0);
        let latest = stamps().map(|stamp| stamp.latest).max().unwrap_or(0);
        match self.interpreter.model.trigger(id) {
            None => (earliest, latest),
            Some(&Trigger::After(delay)) => (earliest.saturating_add(delay), latest + self.scale * Scaled::from(delay)),
            Some(&Trigger::When { delay, .. }) => {
                let period = self.scale * Scaled::from(delay);
                // With pools, `latest` is no time of day.
                let last_tick = if self.roles.pools.is_empty() { latest / period * period } else { latest };
                (((earliest - 1).max(0) / delay + 1).saturating_mul(delay), last_tick + period)
            }
            Some(_) => (earliest, NEVER),
        }
    }

    fn take(&mut self, situation: &mut Situation, occurrence: &Occurrence) -> Option<()> {
        checkpoint();
        let (model, roles, id) = (self.interpreter.model, self.roles, occurrence.transition);
        let earliest = self.beginning(situation, id).0.saturating_add(model.duration(id).least);
        let begins = occurrence.rivals.iter().map(|&rival| self.beginning(situation, rival).1).fold(NEVER, Scaled::min);
        let longest = match model.duration(id).most {
            Some(most) => self.scale * Scaled::from(most),
            None if model.transitions[id].is_operation() => NEVER,
            None => 0,
        };
        let share = roles.holds[id].map_or(0, |pool| longest / Scaled::from(model.places[pool].tokens.len()));
        let latest = if longest == NEVER { NEVER } else { NEVER.min(begins + longest - share) };
        situation.waits = NEVER.min(situation.waits + share);
        (situation.earliest, situation.latest) = (situation.earliest.max(earliest), situation.latest.max(latest));

        let mut may_fill = Places::repeat(false, model.places.len());
        for touch in roles.inputs(id).filter(|touch| !self.is_crowded[touch.place]) {
            may_fill |= &*situation.stamps.get(&touch.place)?.may_fill;
        }
        // A place that is emptied holds one token at a time if the next one follows from this step.
        let emptied = roles.flow(id).filter(|touch| touch.empties() && !self.is_crowded[touch.place]);
        for place in emptied.map(|touch| touch.place) {
            situation.stamps.remove(&place);
            situation.assume_empty(place, &mut may_fill);
        }
        for &place in &occurrence.assumed_empty {
            situation.assume_empty(place, &mut may_fill);
        }
        let may_fill = Rc::new(may_fill);
        for touch in roles.flow(id).filter(|touch| touch.fills()) {
            let races = situation.assumed_empty[touch.place.index()] && !may_fill[touch.place.index()];
            if races && self.is_crowded[touch.place] && !self.is_stale {
                return None;
            }
            if races || touch.adds > 1 || situation.stamps.contains_key(&touch.place) {
                self.crowd(touch.place)?;
            }
            let stamp = Stamp { earliest, latest, may_fill: Rc::clone(&may_fill) };
            let stamp = if self.is_crowded[touch.place] {
                // Which token a step gets is not known. The k-th to arrive is no later than the latest of any k.
                let before = situation.stamps.get(&touch.place).map_or(0, |stamp| stamp.latest);
                Stamp { earliest: 0, latest: latest.max(before), ..stamp }
            } else {
                stamp
            };
            situation.stamps.insert(touch.place, stamp);
        }
        Some(())
    }
}

impl Situation {
    /// `may_fill` belongs to the step that assumes it. That step must itself follow from any earlier one that did.
    fn assume_empty(&mut self, place: PlaceId, may_fill: &mut Places) {
        let place = place.index();
        if !self.assumed_empty.replace(place, true) {
            return may_fill.set(place, true);
        }
        for stamp in self.stamps.values_mut().filter(|stamp| stamp.may_fill[place]) {
            Rc::make_mut(&mut stamp.may_fill).set(place, false);
        }
    }

    fn join(&mut self, other: Self) {
        for (place, theirs) in other.stamps {
            let own = self.stamps.entry(place).or_insert_with(|| theirs.clone());
            (own.earliest, own.latest) = (own.earliest.min(theirs.earliest), own.latest.max(theirs.latest));
            let forbidden = |stamp: &Stamp, assumed: &Places| !Places::clone(&stamp.may_fill) & assumed;
            let forbidden = forbidden(own, &self.assumed_empty) | forbidden(&theirs, &other.assumed_empty);
            own.may_fill = Rc::new(!forbidden & (self.assumed_empty.clone() | &other.assumed_empty));
        }
        self.assumed_empty |= other.assumed_empty;
        (self.earliest, self.latest) = (self.earliest.min(other.earliest), self.latest.max(other.latest));
        self.waits = self.waits.max(other.waits);
    }

    /// Of the earliest and of the latest times. They only choose the runs to try.
    fn totals(&self) -> (Scaled, Scaled) {
        let start = (Scaled::from(self.earliest), self.latest + self.waits);
        self.stamps.values().fold(start, |sums, stamp| (sums.0 + Scaled::from(stamp.earliest), sums.1 + stamp.latest))
    }
}
