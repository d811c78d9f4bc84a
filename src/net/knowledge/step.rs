//! The firing rule on the symbolic tokens of one component.

use std::sync::Arc;

use super::components::{Components, Member};
use super::store::{Binding, Choices, Slot, Slots, Store, Verdicts};
use crate::dataflow::{MAX_CHOICES, Obstacle, combinations};
use crate::interpreter::{Action, StepKind};
use crate::model::{Item, Model, PlaceId, Transition, TransitionId, Written};
use crate::options::TokenOrder;
use crate::symbolic::{Branch, Holder, Site, Subject, Test, Token};
use crate::xpath::Value;

/// Each store holds its own copy of a queue.
const MAX_QUEUE: usize = 1024;

/// A store while a step works on it, in one branch.
pub struct Draft<'d, 'b> {
    pub branch: &'d mut Branch<'b>,
    pub components: &'d Components,
    pub group: usize,
    pub hides_counters: bool,
    pub slots: Slots,
    pub choices: Choices,
    /// Each with whether it goes where the old value was.
    pub heirs: Vec<(Arc<Subject>, Arc<Subject>, bool)>,
}

impl<'b> Draft<'_, 'b> {
    fn model(&self) -> &'b Model {
        self.branch.program.model
    }

    fn owns(&self, holder: Holder) -> bool {
        self.components.group(Member::Holder(holder)) == Some(self.group)
    }

    /// Puts the tokens and variables of the start in place.
    pub fn begin(&mut self) -> Result<(), Obstacle> {
        let (model, component) = (self.model(), &self.components.all[self.group]);
        for &id in &component.places {
            let place = &model.places[id];
            if place.tokens.len() > MAX_QUEUE as u64 {
                return Err(too_long(model, id));
            }
            let token =
                |value: &Value| if *value == Value::Unknown { self.input(id) } else { Token::Known(value.clone()) };
            let tokens = Vec::from_iter(place.tokens.iter().map(token));
            if place.tokens.count_of(&Value::Unknown) > 0 {
                self.choices.inputs.push((id, tokens.clone()));
            }
            self.slots.insert(Slot::Place(id), tokens);
        }
        for &index in &component.globals {
            self.slots.insert(Slot::Global(index), vec![Token::Known(model.globals[index].initial.clone())]);
        }
        Ok(())
    }

    fn input(&mut self, id: PlaceId) -> Token {
        let (place, holder) = (&self.model().places[id], Holder::Place(id));
        if let Some(range) = &place.range {
            return self.branch.within(holder, *range.start(), *range.end());
        }
        match self.branch.pick(&place.choices) {
            Some(value) => Token::Known(value.clone()),
            None => self.branch.unknown(holder, place.token_type),
        }
    }

    /// The tokens that an arc may pick from a place that has some.
    fn candidates(&self, place: PlaceId) -> Vec<Token> {
        let Some(queue) = self.slots.get(&Slot::Place(place)) else { return vec![Token::UNSEEN] };
        let mut tokens = queue
            [..if self.model().token_order == TokenOrder::Any { queue.len() } else { queue.len().min(1) }]
            .to_vec();
        tokens.sort();
        tokens.dedup();
        if tokens.is_empty() { vec![Token::UNSEEN] } else { tokens }
    }

    fn bindings(&self, places: impl Iterator<Item = PlaceId>) -> Result<Vec<Binding>, Obstacle> {
        let picks = |place| self.candidates(place).into_iter().map(|token| (place, token)).collect();
        let lists: Vec<Binding> = places.filter(|&place| self.owns(Holder::Place(place))).map(picks).collect();
        combinations(&lists, MAX_CHOICES).ok_or_else(|| Obstacle::TooManyChoices(self.model().span.clone()))
    }

    /// Returns where it was.
    fn remove(&mut self, place: PlaceId, token: &Token) -> Option<usize> {
        let queue = self.slots.get_mut(&Slot::Place(place))?;
        queue.iter().position(|found| found == token).inspect(|&index| _ = queue.remove(index))
    }

    pub fn change(&mut self, place: PlaceId) {
        let (olds, values) = (self.candidates(place), &self.model().places[place].values);
        let (old, new) = (&olds[self.branch.choose(olds.len())], &values[self.branch.choose(values.len())]);
        if let Some(index) = self.remove(place, old) {
            self.slots.entry(Slot::Place(place)).or_default().insert(index, Token::Known(new.clone()));
        }
        (self.choices.replaced, self.choices.change) = (vec![(place, old.clone())], Some(new.clone()));
    }

    /// Returns whether the step can be taken in this branch.
    pub fn take(
        &mut self,
        before: &Store,
        Action { transition: id, kind }: Action,
        fails: bool,
    ) -> Result<bool, Obstacle> {
        let (program, transition) = (self.branch.program, &self.model().transitions[id]);
        let is_home = self.components.group(Member::Owner(Test::Transition(id))) == Some(self.group);
        let kept = program.dataflow.kept(id).iter().map(|&index| transition.variables[index].place);
        let kept = Vec::from_iter(kept.filter(|_| is_home));
        if kind == StepKind::End {
            self.end_instance(id, &kept);
        } else {
            let own = before.verdicts.enabled.iter().filter(|(enabled, _)| *enabled == id).map(|(_, it)| it.clone());
            let bindings =
                if is_home && program.is_tested(id) { own.collect() } else { self.bindings(needed(transition))? };
            let Some(binding) = self.branch.pick(&bindings) else { return Ok(false) };
            for (place, token) in
                binding.iter().filter(|(place, _)| transition.touch(*place).is_some_and(|it| it.takes > 0))
            {
                self.remove(*place, token);
            }
            self.choices.binding = binding.clone();
        }
        if kind == StepKind::Start {
            let tokens = Vec::from_iter(kept.iter().map(|&place| self.value(Holder::Place(place))));
            self.slots.entry(Slot::Instances(id)).or_default().extend(tokens);
            return Ok(true);
        }
        if transition.guard.is_some() {
            return if is_home { self.write_globals(id) } else { Ok(true) };
        }
        for index in (0..transition.results.len()).filter(|&index| program.dataflow.sees_result(id, index)) {
            if self.owns(Holder::Result(id, index)) {
                let token = if fails { Token::Known(Value::fault()) } else { self.result(id, index)? };
                self.choices.results.push((index, token));
            }
        }
        self.write(Action { transition: id, kind }, fails).map(|()| true)
    }

    fn end_instance(&mut self, id: TransitionId, kept: &[PlaceId]) {
        let Some(all) = self.slots.get_mut(&Slot::Instances(id)).filter(|all| !all.is_empty()) else { return };
        let first = kept.len() * self.branch.choose(all.len() / kept.len());
        self.choices.binding = kept.iter().copied().zip(all.drain(first..first + kept.len())).collect();
    }

    fn write_globals(&mut self, id: TransitionId) -> Result<bool, Obstacle> {
        self.branch.test = Some(Test::Transition(id));
        let written = self.branch.write_globals(id, &|index| global(&self.slots, index))?;
        self.branch.test = None;
        let Some(written) = written else { return Ok(false) };
        let globals = self.model().transitions[id].guard.iter().flat_map(|guard| &guard.writes);
        for (&index, new) in globals.zip(&written) {
            self.inherit(&global(&self.slots, index), new, true);
            self.slots.insert(Slot::Global(index), vec![new.clone()]);
        }
        self.choices.results = written.into_iter().enumerate().collect();
        Ok(true)
    }

    fn result(&mut self, id: TransitionId, index: usize) -> Result<Token, Obstacle> {
        let (model, holder) = (self.model(), Holder::Result(id, index));
        let Some(items) = &model.transitions[id].results[index].stated else {
            return Ok(self.branch.unknown(holder, model.result_type(id, index)));
        };
        let chosen = self.branch.choose(items.len());
        match (&items[chosen], &self.branch.program.transitions[id].stated[index][chosen]) {
            (Item::Range(range), _) => Ok(self.branch.within(holder, *range.start(), *range.end())),
            (Item::Payload(value), _) => Ok(Token::Known(value.clone())),
            (Item::Expression(_), site) => site.as_ref().map_or(Ok(Token::UNSEEN), |site| self.compute(site)),
        }
    }

    fn write(&mut self, Action { transition: id, kind }: Action, fails: bool) -> Result<(), Obstacle> {
        let (model, sites) = (self.model(), &self.branch.program.transitions[id].writes);
        let transition = &model.transitions[id];
        // What a firing has bound and left in place is what its first write arc replaces.
        let mut left = self.choices.binding.clone();
        left.retain(|(place, _)| {
            kind == StepKind::Fire && transition.touch(*place).is_some_and(|touch| touch.takes == 0)
        });
        for ((arc, written), site) in transition.writing_arcs().zip(sites) {
            if !self.owns(Holder::Place(arc.place)) {
                continue;
            }
            let token = match (written, site) {
                (_, Some(site)) => self.compute(site)?,
                (Written::Result(index), _) => self.value(Holder::Result(id, *index)),
                _ => Token::Known(Value::control(!fails)),
            };
            self.inherit(&self.value(Holder::Place(arc.place)), &token, true);
            if !arc.is_output() {
                let own = left.iter().position(|bound| bound.0 == arc.place).map(|index| left.remove(index).1);
                let victims = own.map_or_else(|| self.candidates(arc.place), |own| vec![own]);
                let victim = &victims[self.branch.choose(victims.len())];
                self.remove(arc.place, victim);
                self.choices.replaced.push((arc.place, victim.clone()));
            }
            let queue = self.slots.entry(Slot::Place(arc.place)).or_default();
            queue.push(token);
            if queue.len() > MAX_QUEUE {
                return Err(too_long(model, arc.place));
            }
        }
        Ok(())
    }

    fn inherit(&mut self, old: &Token, new: &Token, takes_its_place: bool) {
        if let (Token::Open(old), Token::Open(new)) = (old, new)
            && old != new
        {
            self.heirs.push((Arc::clone(old), Arc::clone(new), takes_its_place));
        }
    }

    fn compute(&mut self, site: &Site) -> Result<Token, Obstacle> {
        let tokens = Vec::from_iter(site.sources.iter().map(|&source| self.value(source)));
        let token = self.branch.compute(site, &tokens, self.hides_counters)?;
        tokens.iter().filter(|_| site.is_counter()).for_each(|old| self.inherit(old, &token, false));
        Ok(token)
    }

    /// For the step that is being taken.
    fn value(&self, holder: Holder) -> Token {
        self.value_in(&self.choices.binding, holder)
    }

    fn value_in(&self, binding: &Binding, holder: Holder) -> Token {
        let found = match holder {
            Holder::Place(place) => binding.iter().find(|bound| bound.0 == place).map(|bound| &bound.1),
            Holder::Result(_, index) => self.choices.results.iter().find(|it| it.0 == index).map(|it| &it.1),
            Holder::Global(index) => return global(&self.slots, index),
        };
        found.cloned().unwrap_or(Token::UNSEEN)
    }

    /// Decides the tests whose turn it is, which splits the branch.
    pub fn settle(&mut self, tests: impl Iterator<Item = Test>) -> Result<Verdicts, Obstacle> {
        let mut verdicts = Verdicts::default();
        for test in tests {
            self.branch.test = Some(test);
            match test {
                Test::Transition(id) => self.settle_transition(id, &mut verdicts)?,
                Test::Probe(index) if self.probe_succeeds(index, &verdicts)? => verdicts.probes.push(index),
                Test::Probe(_) => {}
            }
        }
        Ok(verdicts)
    }

    fn settle_transition(&mut self, id: TransitionId, verdicts: &mut Verdicts) -> Result<(), Obstacle> {
        let (model, test) = (self.model(), Test::Transition(id));
        if model.transitions[id].guard.is_some() {
            let is_enabled = self.branch.can_write(id, &|index| global(&self.slots, index))?;
            verdicts.enabled.extend(is_enabled.then(|| (id, Binding::new())));
            return Ok(());
        }
        let (bindings, known) = (self.bindings(needed(&model.transitions[id]))?, verdicts.enabled.len());
        for binding in &bindings {
            if self.passes(test, binding)? {
                verdicts.enabled.push((id, binding.clone()));
            }
        }
        let is_changeable =
            |binding: &&Binding| binding.iter().any(|(place, _)| !model.places[*place].values.is_empty());
        for binding in bindings.iter().filter(is_changeable).filter(|_| verdicts.enabled.len() == known) {
            let variants = |(place, token): &(PlaceId, Token)| {
                let others = model.places[*place].values.iter().cloned().map(Token::Known);
                others.chain([token.clone()]).map(|token| (*place, token)).collect()
            };
            let too_many = || Obstacle::TooManyChoices(model.transitions[id].span.clone());
            if self.any_passes(
                test,
                &combinations(&Vec::from_iter(binding.iter().map(variants)), MAX_CHOICES).ok_or_else(too_many)?,
            )? {
                verdicts.hopeful.push(id);
                break;
            }
        }
        Ok(())
    }

    fn probe_succeeds(&mut self, index: usize, verdicts: &Verdicts) -> Result<bool, Obstacle> {
        let (program, probe) = (self.branch.program, &self.model().probes[index]);
        let bindings = match probe.transition {
            Some(id) if program.is_tested(id) => {
                verdicts.enabled.iter().filter(|(own, _)| *own == id).map(|(_, binding)| binding.clone()).collect()
            }
            _ => self.bindings(probe.variables.iter().map(|variable| variable.place))?,
        };
        self.any_passes(Test::Probe(index), &bindings)
    }

    fn any_passes(&mut self, test: Test, bindings: &[Binding]) -> Result<bool, Obstacle> {
        for binding in bindings {
            if self.passes(test, binding)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn passes(&mut self, test: Test, binding: &Binding) -> Result<bool, Obstacle> {
        for site in self.branch.program.sites_of(test) {
            let tokens = Vec::from_iter(site.sources.iter().map(|&source| self.value_in(binding, source)));
            if !self.branch.holds(site, &tokens)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn needed(transition: &Transition) -> impl Iterator<Item = PlaceId> {
    transition.touches().iter().filter(|touch| touch.needs > 0).map(|touch| touch.place)
}

fn global(slots: &Slots, index: usize) -> Token {
    slots.get(&Slot::Global(index)).map_or(Token::UNSEEN, |tokens| tokens[0].clone())
}

fn too_long(model: &Model, place: PlaceId) -> Obstacle {
    Obstacle::BeyondSymbols(model.places[place].span.clone(), "a queue of more than 1,024 tested values")
}
