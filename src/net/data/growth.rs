//! Notices values and queues that grow past anything the model mentions. That proves nothing, but
//! it is the sign of a search that will never end, and it names the cause.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::model::{Item, Model, PlaceId, TransitionId};
use crate::xpath::{Form, Value};

/// Outsized values from one arc before it is suspected.
const SUSPICIOUS: u64 = 32;
/// How far a search with a suspect goes on, in case it is finite after all.
const PATIENCE_IN_STATES: u64 = 500_000;
const PATIENCE_IN_VALUES: u64 = 150_000;
const PATIENCE_IN_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub struct Runaway {
    pub place: PlaceId,
    pub transition: TransitionId,
    /// The index of the writing arc, and its latest value; `None` if it is the queue that grows.
    pub value: Option<(usize, Value)>,
    /// Distinct values, or the length of the queue.
    pub count: u64,
    /// Of those, the ones beyond every number in the model, and beyond every product of two.
    beyond: u64,
    far_beyond: u64,
}

/// A writing arc by its index, or `None` for the queue as a whole.
type Source = (PlaceId, TransitionId, Option<usize>);

pub struct Growth<'m> {
    model: &'m Model,
    largest_number: OnceLock<f64>,
    sources: Mutex<BTreeMap<Source, Runaway>>,
}

impl<'m> Growth<'m> {
    pub fn new(model: &'m Model) -> Self {
        Self { model, largest_number: OnceLock::new(), sources: Mutex::default() }
    }

    fn largest_number(&self) -> f64 {
        *self.largest_number.get_or_init(|| {
            let mut largest = 2.0f64;
            let mut note = |number: f64| largest = largest.max(number.abs());
            for place in &self.model.places {
                note(place.tokens.len().max(place.capacity.unwrap_or(0)) as f64);
                let tokens = place.tokens.runs().map(|(value, _)| value);
                tokens.chain(&place.choices).chain(&place.values).flat_map(numbers_in).for_each(&mut note);
            }
            for transition in &self.model.transitions {
                for item in transition.results.iter().flat_map(|result| result.stated.iter().flatten()) {
                    match item {
                        Item::Range(range) => {
                            [range.start(), range.end()].into_iter().for_each(|&end| note(end as f64))
                        }
                        Item::Payload(value) => numbers_in(value).for_each(&mut note),
                        Item::Expression(_) => {}
                    }
                }
                for part in transition.expressions().flat_map(|expression| expression.term().parts()) {
                    match part.form() {
                        Form::Number(number) => note(number),
                        Form::Literal(text) => numbers_in(&Value::text(text)).for_each(&mut note),
                        _ => {}
                    }
                }
            }
            largest
        })
    }

    fn update(&self, place: PlaceId, transition: TransitionId, arc: Option<usize>, change: impl FnOnce(&mut Runaway)) {
        let blank = Runaway { place, transition, value: None, count: 0, beyond: 0, far_beyond: 0 };
        change(self.sources().entry((place, transition, arc)).or_insert(blank));
    }

    fn sources(&self) -> MutexGuard<'_, BTreeMap<Source, Runaway>> {
        self.sources.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes a value that has not been seen before.
    pub fn note_value(&self, place: PlaceId, transition: TransitionId, arc: usize, value: Value) {
        let (size, largest) = (value.as_number().map_or(value.size() as f64, f64::abs), self.largest_number());
        self.update(place, transition, Some(arc), |source| {
            source.count += 1;
            source.beyond += u64::from(size > largest);
            source.far_beyond += u64::from(size > largest * largest);
            source.value = Some((arc, value));
        });
    }

    pub fn note_queue(&self, place: PlaceId, transition: TransitionId, length: usize) {
        if length as u64 > SUSPICIOUS / 4
            && self.model.transitions[transition].touch(place).is_some_and(|touch| touch.adds > touch.takes)
        {
            let excess = (length as u64).saturating_sub(self.largest_number().powi(2) as u64);
            self.update(place, transition, None, |source| {
                source.count = source.count.max(length as u64);
                source.far_beyond = source.far_beyond.max(excess * 4);
            });
        }
    }

    pub fn suspect(&self) -> Option<Runaway> {
        let is_suspect = |source: &&Runaway| source.far_beyond >= SUSPICIOUS || source.beyond >= PATIENCE_IN_VALUES;
        self.sources().values().filter(is_suspect).max_by_key(|source| (source.far_beyond, source.beyond)).cloned()
    }

    pub fn is_near_suspicion(&self) -> bool {
        self.sources().values().any(|source| source.far_beyond >= SUSPICIOUS / 4)
    }

    /// The suspect, if a search with so many states, and so many bytes of values, has gone on long enough.
    pub fn runaway(&self, states: u64, bytes: u64) -> Option<Runaway> {
        let is_long = states >= PATIENCE_IN_STATES || bytes >= PATIENCE_IN_BYTES;
        self.suspect().filter(|suspect| is_long || suspect.beyond >= PATIENCE_IN_VALUES)
    }
}

/// Its length, and every number written anywhere in it.
fn numbers_in(value: &Value) -> impl Iterator<Item = f64> {
    let text = value.to_string();
    let numbers: Vec<f64> =
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect();
    numbers.into_iter().chain([text.len().isqrt() as f64])
}
