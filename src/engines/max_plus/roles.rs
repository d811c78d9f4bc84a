//! What the parts of a timed workflow are for, as far as its structure tells.

use crate::interpreter::Interpreter;
use crate::model::{ByPlace, ByTransition, Model, PlaceId, Touch, Transition, TransitionId, Trigger};

/// A resource: its tokens are borrowed one at a time, and given back without waiting for anything else.
pub struct Pool {
    pub place: PlaceId,
    /// Where a token stands for a borrowed one.
    pub held: Vec<PlaceId>,
}

pub struct Roles<'m> {
    model: &'m Model,
    pub pools: Vec<Pool>,
    /// By transition: the place of the pool that it has a token of while it runs.
    pub holds: ByTransition<Option<PlaceId>>,
    /// By place: no pool, and not only read. Only these carry the flow of control.
    is_flow: ByPlace<bool>,
    /// By place: the transitions that need it, reminders aside.
    pub users: ByPlace<Vec<TransitionId>>,
    producers: ByPlace<Vec<TransitionId>>,
}

impl<'m> Roles<'m> {
    /// `None` if the model uses something whose effect depends on when a token is *absent*.
    pub fn of(interpreter: Interpreter<'m>) -> Option<Self> {
        let model = interpreter.model;
        let is_plain_place = |id: PlaceId| model.places[id].capacity.is_none() && model.places[id].values.is_empty();
        if !model.places.indices().all(is_plain_place) || !model.transitions.iter().all(is_monotone) {
            return None;
        }
        let mut roles = Self {
            model,
            pools: Vec::new(),
            holds: model.by_transition(None),
            is_flow: model.by_place(false),
            users: model.by_place(Vec::new()),
            producers: model.by_place(Vec::new()),
        };
        for (id, transition) in model.transitions.iter_enumerated().filter(|(_, found)| !found.only_reminds()) {
            for touch in transition.touches() {
                roles.is_flow[touch.place] |= !touch.only_reads();
                if touch.needs > 0 {
                    roles.users[touch.place].push(id);
                }
                if touch.fills() {
                    roles.producers[touch.place].push(id);
                }
            }
        }
        for place in model.places.indices().filter(|&place| !interpreter.dataflow.sees(place)) {
            roles.try_as_pool(place);
        }
        roles.timers_start_with_tokens().then_some(roles)
    }

    /// What a transition does to the places that carry the flow of control.
    pub fn flow(&self, id: TransitionId) -> impl Iterator<Item = &Touch> {
        self.model.transitions[id].touches().iter().filter(|touch| self.is_flow[touch.place])
    }

    pub fn is_flow(&self, place: PlaceId) -> bool {
        self.is_flow[place]
    }

    pub fn inputs(&self, id: TransitionId) -> impl Iterator<Item = &Touch> {
        self.flow(id).filter(|touch| touch.needs > 0)
    }

    pub fn borrows(&self, id: TransitionId) -> bool {
        let needs = |pool| self.model.transitions[id].touch(pool).is_some_and(|touch| touch.needs > 0);
        self.holds[id].is_some_and(needs)
    }

    /// Whether the order in which tokens meet on the place cannot matter.
    pub fn may_be_crowded(&self, place: PlaceId, is_seen: bool) -> bool {
        self.users[place].iter().all(|&id| {
            let touch = self.model.transitions[id].touch(place).expect("a user needs the place");
            let is_alone = self.inputs(id).count() == 1;
            self.model.trigger(id).is_none() && touch.takes == touch.needs && (!is_seen || is_alone)
        })
    }

    /// A step that takes a token and puts it back leaves a timer running, though the token is new.
    fn timers_start_with_tokens(&self) -> bool {
        let renews = |id: TransitionId, place| {
            let transition = &self.model.transitions[id];
            !transition.is_operation() && transition.touch(place).is_some_and(Touch::empties)
        };
        self.model.places.indices().all(|place| {
            let has_timer = self.users[place].iter().any(|&id| self.model.trigger(id).is_some());
            !has_timer || !self.producers[place].iter().any(|&id| renews(id, place))
        })
    }

    fn try_as_pool(&mut self, place: PlaceId) {
        if self.is_flow[place]
            && !self.model.places[place].tokens.is_empty()
            && let Some((holders, held)) = self.follow_borrowed_tokens(place)
        {
            holders.into_iter().for_each(|id| self.holds[id] = Some(place));
            self.is_flow[place] = false;
            self.pools.push(Pool { place, held });
        }
    }

    /// The transitions and places between the borrowing of a token and its return, if it is sure to return.
    fn follow_borrowed_tokens(&self, pool: PlaceId) -> Option<(Vec<TransitionId>, Vec<PlaceId>)> {
        let (mut holders, mut held, mut next) = (self.users[pool].clone(), Vec::new(), 0);
        let borrowers = holders.len();
        while let Some(&id) = holders.get(next) {
            let transition = &self.model.transitions[id];
            let takes_one = |touch: &Touch| touch.needs == 1 && touch.takes == 1;
            let has_its_token = if next < borrowers {
                transition.touch(pool).is_some_and(takes_one)
                    && self.inputs(id).any(|it| it.place != pool && it.empties())
            } else {
                let mut inputs = transition.touches().iter().filter(|touch| touch.needs > 0);
                inputs.next().is_some_and(takes_one) && inputs.next().is_none()
            };
            if !has_its_token || self.holds[id].is_some() || self.model.trigger(id).is_some() {
                return None;
            }
            let outputs: Vec<&Touch> = transition.touches().iter().filter(|touch| touch.fills()).collect();
            match (outputs.iter().find(|touch| touch.place == pool), &outputs[..]) {
                (Some(back), _) if back.adds == 1 => {}
                (None, [only]) if only.adds == 1 && held.contains(&only.place) => {}
                (None, [only]) if only.adds == 1 => {
                    held.push(only.place);
                    holders.extend(&self.users[only.place]);
                }
                _ => return None,
            }
            next += 1;
        }
        let known: hashbrown::HashSet<_> = holders.iter().copied().collect();
        let returns = |id: TransitionId| self.model.transitions[id].touch(pool).is_some_and(Touch::fills);
        let has_only_borrowed_tokens = |&place: &PlaceId| {
            self.model.places[place].tokens.is_empty()
                && !self.users[place].is_empty()
                && self.producers[place].iter().all(|id| known.contains(id) && !returns(*id))
        };
        let is_closed =
            self.producers[pool].iter().all(|id| known.contains(id)) && held.iter().all(has_only_borrowed_tokens);
        (borrowers > 0 && !self.producers[pool].is_empty() && is_closed).then_some((holders, held))
    }
}

/// More tokens, or earlier ones, never keep it from taking a step.
fn is_monotone(transition: &Transition) -> bool {
    let can_be_lost = matches!(
        transition.timing.trigger,
        Some((Trigger::Signal(_) | Trigger::When { repeats: false, .. } | Trigger::When { delay: 0, .. }, _))
    );
    let is_plain = |touch: &Touch| {
        let replaces_in_place = touch.takes == 0 && touch.adds == 0 && !transition.is_operation();
        touch.below.is_none() && !touch.resets && (!touch.replaces || replaces_in_place)
    };
    !can_be_lost && transition.touches().iter().all(is_plain)
}
