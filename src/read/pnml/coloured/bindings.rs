//! Finds the bindings that can occur: those whose guard holds, and whose inputs all have colours that can come to their places.
//!
//! Each colour that is new to a place is matched against the patterns on that place's arcs, so a large sort costs
//! nothing where few of its colours are used.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::narrowing::candidates;
use super::sort::Colour;
use super::term::{Bag, Binding, Fuel, Multiset, Scalar};
use crate::budget::checkpoint;
use crate::model::{ByPlace, ByTransition, PlaceId, TransitionId};

/// Places, transitions and arcs.
pub const MAX_PARTS: usize = 2_000_000;
/// What a step of the search costs beside its terms.
const WORK_PER_STEP: u64 = 8;
/// To try so many colours is about as quick as to ask the guard for fewer.
const FEW_COLOURS: u64 = 256;

/// A transition, with its terms.
pub struct Scheme {
    /// By variable, the size of its sort.
    pub sizes: Vec<u64>,
    pub guard: Scalar,
    pub arcs: Vec<Inscription>,
}

pub struct Inscription {
    pub place: PlaceId,
    pub is_input: bool,
    pub tokens: Bag,
}

/// The bindings of one transition, each with the tokens on its arcs.
pub type Instances = BTreeMap<Vec<Colour>, Vec<Multiset>>;

type Candidate = (TransitionId, Box<Binding>);

pub struct Unfolder<'s> {
    schemes: &'s ByTransition<Scheme>,
    /// By transition, with their places.
    patterns: ByTransition<Vec<(PlaceId, &'s Scalar)>>,
    /// In the order in which they were found.
    pub colours: ByPlace<Vec<Colour>>,
    is_possible: HashSet<(PlaceId, Colour)>,
    news: VecDeque<(PlaceId, Colour)>,
    /// Bindings that wait for a colour which no pattern asks for.
    waiting: HashMap<(PlaceId, Colour), Vec<Candidate>>,
    pub instances: ByTransition<Instances>,
    parts: usize,
    fuel: Fuel,
}

impl<'s> Unfolder<'s> {
    /// The error is the transition at which it became too large, if it was not so from the start.
    pub fn run(
        schemes: &'s ByTransition<Scheme>,
        marking: &ByPlace<Multiset>,
        fuel: Fuel,
    ) -> Result<Self, Option<TransitionId>> {
        let patterns = |scheme: &'s Scheme| {
            let inputs = scheme.arcs.iter().filter(|arc| arc.is_input);
            inputs.flat_map(|arc| arc.tokens.patterns().into_iter().map(|pattern| (arc.place, pattern))).collect()
        };
        let mut this = Self {
            schemes,
            patterns: schemes.iter().map(patterns).collect(),
            colours: marking.iter().map(|_| Vec::new()).collect(),
            is_possible: HashSet::new(),
            news: VecDeque::new(),
            waiting: HashMap::new(),
            instances: schemes.iter().map(|_| Instances::new()).collect(),
            parts: 0,
            fuel,
        };
        marking.iter_enumerated().for_each(|(place, tokens)| this.admit(place, tokens));
        if this.parts > MAX_PARTS {
            return Err(None);
        }
        let mut takers: ByPlace<Vec<_>> = marking.iter().map(|_| Vec::new()).collect();
        for (id, scheme) in schemes.iter_enumerated() {
            this.patterns[id].iter().for_each(|&(place, pattern)| takers[place].push((id, pattern)));
            if this.patterns[id].is_empty() {
                this.complete(id, &mut vec![None; scheme.sizes.len()]).ok_or(id)?;
            }
        }
        while let Some((place, colour)) = this.news.pop_front() {
            for &(id, pattern) in &takers[place] {
                this.try_colour(id, &vec![None; schemes[id].sizes.len()], pattern, colour).ok_or(id)?;
            }
            for (id, binding) in this.waiting.remove(&(place, colour)).unwrap_or_default() {
                this.add(id, &binding).ok_or(id)?;
            }
        }
        Ok(this)
    }

    fn admit(&mut self, place: PlaceId, tokens: &Multiset) {
        for &colour in tokens.keys().filter(|&&colour| self.is_possible.insert((place, colour))) {
            self.colours[place].push(colour);
            self.news.push_back((place, colour));
            self.parts += 1;
        }
    }

    /// This and those below give `None` at a limit.
    fn try_colour(&mut self, id: TransitionId, binding: &Binding, pattern: &Scalar, colour: Colour) -> Option<()> {
        self.fuel.burn(WORK_PER_STEP).then_some(())?;
        let mut binding = smallvec::SmallVec::<[_; 8]>::from_slice(binding);
        if pattern.unify(colour, &mut binding) { self.complete(id, &mut binding) } else { Some(()) }
    }

    /// Binds the other variables in every way.
    fn complete(&mut self, id: TransitionId, binding: &mut Binding) -> Option<()> {
        checkpoint();
        self.fuel.burn(WORK_PER_STEP).then_some(())?;
        let (scheme, mut narrowest) = (&self.schemes[id], None::<(PlaceId, &Scalar)>);
        for &(place, pattern) in &self.patterns[id] {
            match pattern.value(binding, &mut self.fuel) {
                Some(colour) if !self.is_possible.contains(&(place, colour)) => return Some(()),
                None if narrowest.is_none_or(|best| self.colours[place].len() < self.colours[best.0].len()) => {
                    narrowest = Some((place, pattern))
                }
                _ => {}
            }
        }
        if scheme.guard.value(binding, &mut self.fuel) == Some(0) {
            return Some(());
        }
        let mut free = narrowest.map_or_else(|| Vec::from_iter(0..binding.len()), |(_, pattern)| pattern.variables());
        free.retain(|&variable| binding[variable].is_none());
        let Some(&variable) = free.first() else { return self.add(id, binding) };
        let combinations = free.iter().map(|&variable| scheme.sizes[variable]).fold(1, u64::saturating_mul);
        let narrowest = narrowest.filter(|&(place, _)| (self.colours[place].len() as u64) < combinations);
        let tries = narrowest.map_or(combinations, |(place, _)| self.colours[place].len() as u64);
        if let Some((variable, ranges)) = self.narrowed_by_guard(scheme, binding, tries) {
            self.try_each(id, binding, variable, ranges.into_iter().flatten())
        } else if let Some((place, pattern)) = narrowest {
            (0..self.colours[place].len())
                .try_for_each(|at| self.try_colour(id, binding, pattern, self.colours[place][at]))
        } else {
            self.try_each(id, binding, variable, 0..scheme.sizes[variable])
        }
    }

    /// The free variable to which the guard leaves the fewest colours, if that saves many of these tries.
    fn narrowed_by_guard(
        &mut self,
        scheme: &Scheme,
        binding: &Binding,
        tries: u64,
    ) -> Option<(usize, Vec<Range<Colour>>)> {
        let (mut best, mut fewest) = (None, tries);
        for (variable, &size) in scheme.sizes.iter().enumerate() {
            if binding[variable].is_none() && size.min(fewest) > FEW_COLOURS {
                let ranges = candidates(&scheme.guard, binding, variable, size, &mut self.fuel);
                let colours = ranges.iter().map(|range| range.end - range.start).sum();
                if colours < size.min(fewest) / 2 {
                    (best, fewest) = (Some((variable, ranges)), colours);
                }
            }
        }
        best
    }

    fn try_each(
        &mut self,
        id: TransitionId,
        binding: &mut Binding,
        variable: usize,
        colours: impl Iterator<Item = Colour>,
    ) -> Option<()> {
        for colour in colours {
            binding[variable] = Some(colour);
            self.complete(id, binding)?;
        }
        binding[variable] = None;
        Some(())
    }

    /// For a whole binding under which the guard holds.
    fn add(&mut self, id: TransitionId, binding: &Binding) -> Option<()> {
        let (arcs, values) = (&self.schemes[id].arcs, Vec::from_iter(binding.iter().flatten().copied()));
        if self.instances[id].contains_key(&values) {
            return Some(());
        }
        let tokens = arcs.iter().map(|arc| arc.tokens.value(binding, &mut self.fuel)).collect::<Option<Vec<_>>>()?;
        let inputs = arcs.iter().zip(&tokens).filter(|(arc, _)| arc.is_input);
        let mut needed = inputs.flat_map(|(arc, tokens)| tokens.keys().map(|&colour| (arc.place, colour)));
        if let Some(missing) = needed.find(|token| !self.is_possible.contains(token)) {
            self.waiting.entry(missing).or_default().push((id, binding.into()));
        } else {
            arcs.iter().zip(&tokens).for_each(|(arc, tokens)| self.admit(arc.place, tokens));
            self.parts += 1 + tokens.iter().map(Multiset::len).sum::<usize>();
            self.instances[id].insert(values, tokens);
        }
        (self.parts <= MAX_PARTS && self.fuel.burn(0)).then_some(())
    }
}
