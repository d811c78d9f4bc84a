//! An integer that is only raised and compared with constants becomes a plain place, with a token for each unit.
//!
//! Its conditions become arcs, which invariants and reductions understand. The model keeps exactly its runs.

use std::ops::Range;

use crate::budget::checkpoint;
use crate::engines::derived::{add_arc, add_place, always_has_room, neighbours};
use crate::model::{ArcKind, ByPlace, Model, PlaceId, Tokens, TransitionId, Written};
use crate::xpath::{Expression, Form, Value, XPathTerm};

/// Far below the numbers that XPath can no longer add exactly.
const LARGEST: f64 = 1e9;
const UNLIMITED: u64 = u64::MAX;

/// Values are counted from the initial one.
struct Counter {
    place: PlaceId,
    initial: i64,
    users: Vec<User>,
}

struct User {
    id: TransitionId,
    raises_by: u64,
    /// The conditions that only compare the counter with constants, by their positions.
    tests: Vec<usize>,
    /// All that they compare it with.
    constants: Vec<f64>,
}

struct Survey<'m> {
    model: &'m Model,
    neighbours: ByPlace<Vec<TransitionId>>,
}

/// Changes `untimed`, which has the conditions of `model`. Returns the transitions that an arc may now hold back,
/// where a condition did.
pub fn turn_into_places(model: &Model, untimed: &mut Model) -> Vec<TransitionId> {
    let (survey, mut replaced, mut testing) = (Survey { model, neighbours: neighbours(model) }, Vec::new(), Vec::new());
    for counter in model.places.indices().filter_map(|place| survey.as_counter(place)) {
        checkpoint();
        replaced.extend(survey.add_arcs(&counter, untimed));
        testing.extend(counter.users.iter().filter(|user| !user.tests.is_empty()).map(|user| user.id));
    }
    replaced.sort_unstable();
    replaced.iter().rev().for_each(|&(id, position)| _ = untimed.transitions[id].conditions.remove(position));
    testing
}

fn whole(number: f64) -> Option<i64> {
    (number.fract() == 0.0 && number.abs() <= LARGEST).then_some(number as i64)
}

impl Survey<'_> {
    /// The only token of a place, if it is a number that the environment leaves alone. Two tokens
    /// are compared as text, so it must be spelt as a sum would be.
    fn initial(&self, place: PlaceId) -> Option<i64> {
        let place = &self.model.places[place];
        let value = place.tokens.iter().next().filter(|_| place.tokens.len() == 1 && place.values.is_empty())?;
        whole(value.as_number()?).filter(|number| *value == Value::text(&number.to_string()))
    }

    fn constant(&self, place: PlaceId) -> Option<i64> {
        let writes = |&id: &TransitionId| self.model.transitions[id].writes().any(|write| write.0 == place);
        self.initial(place).filter(|_| !self.neighbours[place].iter().any(writes))
    }

    fn place_of(&self, id: TransitionId, term: XPathTerm) -> Option<PlaceId> {
        let Form::Variable(name) = term.unwrapped().form() else { return None };
        Some(self.model.transitions[id].variable(name)?.place)
    }

    fn as_counter(&self, place: PlaceId) -> Option<Counter> {
        let (initial, mut users) = (self.initial(place)?, Vec::new());
        for &id in &self.neighbours[place] {
            let mut user = User { id, raises_by: self.rise(id, place)?, tests: Vec::new(), constants: Vec::new() };
            for (position, condition) in self.model.transitions[id].conditions.iter().enumerate() {
                let mut constants = Vec::new();
                if self.only_compares(id, place, condition.term(), &mut constants) == Some(true) {
                    user.tests.push(position);
                    user.constants.extend(constants);
                }
            }
            // Whether it is held back must be told by its tokens alone.
            (user.tests.is_empty() || always_has_room(self.model, id)).then_some(())?;
            users.push(user);
        }
        let is_of_use = users.iter().any(|user| user.raises_by > 0) && users.iter().any(|user| !user.tests.is_empty());
        is_of_use.then_some(Counter { place, initial, users })
    }

    /// What a transition adds to the value. `None` if it does anything else to it, or could make a second token.
    fn rise(&self, id: TransitionId, place: PlaceId) -> Option<u64> {
        let transition = &self.model.transitions[id];
        let mut writes = transition.writing_arcs().filter(|(arc, _)| arc.place == place);
        let Some((arc, written)) = writes.next() else { return Some(0) };
        let takes = transition.touch(place)?.takes > 0;
        // The write arc of an operation would undo what others have added meanwhile.
        let keeps_one_token = if arc.is_output() { takes } else { !transition.is_operation() };
        let term = written.expression().filter(|_| keeps_one_token && writes.next().is_none())?.term().unwrapped();
        let is_counter = |term| self.place_of(id, term) == Some(place);
        let Some([left, right]) = term.summands() else { return is_counter(term).then_some(0) };
        match (left.form(), right.form()) {
            (_, Form::Number(step)) if is_counter(left) => whole(step)?.try_into().ok(),
            (Form::Number(step), _) if is_counter(right) => whole(step)?.try_into().ok(),
            _ => None,
        }
    }

    /// `None` if the term does more than compare the counter and constants; else whether the counter is in it.
    fn only_compares(&self, id: TransitionId, place: PlaceId, term: XPathTerm, found: &mut Vec<f64>) -> Option<bool> {
        let (term, mut has_counter) = (term.unwrapped(), false);
        match term.form() {
            Form::Logic => {
                for operand in term.operands() {
                    has_counter |= self.only_compares(id, place, operand, found)?;
                }
            }
            Form::Comparison(left, _, right) => {
                for side in [left, right] {
                    match (side.unwrapped().form(), self.place_of(id, side)) {
                        (Form::Number(number), _) if number <= LARGEST => found.push(number),
                        (_, Some(own)) if own == place => has_counter = true,
                        (_, other) => found.push(self.constant(other?)? as f64),
                    }
                }
            }
            _ => return None,
        }
        Some(has_counter)
    }

    fn allows(&self, counter: &Counter, user: &User, value: u64) -> bool {
        let transition = &self.model.transitions[user.id];
        let number =
            |place| if place == counter.place { Some(counter.initial + value as i64) } else { self.initial(place) };
        let token = |place| number(place).map_or(Value::Unknown, |number| Value::text(&number.to_string()));
        let tokens = Vec::from_iter(transition.variables.iter().map(|variable| token(variable.place)));
        let scope = Vec::from_iter(transition.variables.iter().map(|variable| variable.name.as_str()).zip(&tokens));
        let holds = |condition: &Expression| condition.holds(&scope).unwrap_or(true);
        user.tests.iter().all(|&position| holds(&transition.conditions[position]))
    }

    /// The stretches of values that no test tells apart, as far as the counter can get.
    fn stretches(&self, counter: &Counter) -> Vec<Range<u64>> {
        let constants = counter.users.iter().flat_map(|user| &user.constants);
        let borders = constants.flat_map(|constant| [constant.ceil() as i64, constant.floor() as i64 + 1]);
        let borders = borders.filter_map(|border| u64::try_from(border - counter.initial).ok());
        let mut borders = Vec::from_iter(borders.chain([0, UNLIMITED]));
        borders.sort_unstable();
        borders.dedup();
        let raisers = || counter.users.iter().filter(|user| user.raises_by > 0);
        let (longest_step, mut stretches) = (raisers().map(|user| user.raises_by).max().unwrap_or(1), Vec::new());
        for pair in borders.windows(2) {
            checkpoint();
            let (start, end) = (pair[0], pair[1]);
            if end - start >= longest_step && !raisers().any(|user| self.allows(counter, user, start)) {
                stretches.push(start..start + longest_step);
                break;
            }
            stretches.push(start..end);
        }
        stretches
    }

    /// The values that a user's tests allow, if arcs can say that.
    fn interval(&self, counter: &Counter, user: &User, stretches: &[Range<u64>]) -> Option<Range<u64>> {
        checkpoint();
        let allowed = Vec::from_iter(stretches.iter().filter(|stretch| self.allows(counter, user, stretch.start)));
        let has_no_gap = allowed.windows(2).all(|pair| pair[0].end == pair[1].start);
        has_no_gap.then_some(allowed.first()?.start..allowed.last()?.end)
    }

    /// Returns the conditions that the arcs replace.
    fn add_arcs(&self, counter: &Counter, untimed: &mut Model) -> Vec<(TransitionId, usize)> {
        let (stretches, count, mut replaced) = (self.stretches(counter), add_place(untimed), Vec::new());
        let end = stretches.last().map_or(UNLIMITED, |stretch| stretch.end);
        // The complement of a limited count gives the invariant that says so.
        let room = (end < UNLIMITED).then(|| add_place(untimed));
        room.into_iter().for_each(|room| untimed.places[room].tokens = Tokens::plain(end - 1));
        for user in &counter.users {
            let mut add = |kind, place, weight| (weight > 0).then(|| add_arc(untimed, user.id, kind, place, weight));
            add(ArcKind::Output(Written::Control), count, user.raises_by);
            room.and_then(|room| add(ArcKind::Input, room, user.raises_by));
            let Some(allowed) = self.interval(counter, user, &stretches) else { continue };
            // The state equation sees what is taken, and not what is read. The last user may as well take.
            let touch = self.model.transitions[user.id].touch(counter.place);
            let is_last = touch.is_some_and(|touch| touch.takes > 0 && touch.adds == 0 && !touch.replaces);
            add(if is_last { ArcKind::Input } else { ArcKind::Read }, count, allowed.start);
            match room {
                Some(room) => add(ArcKind::Read, room, end - allowed.end),
                None => add(ArcKind::Inhibitor, count, if allowed.end < end { allowed.end } else { 0 }),
            };
            replaced.extend(user.tests.iter().map(|&position| (user.id, position)));
        }
        replaced
    }
}
