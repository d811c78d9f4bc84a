//! How much a search remembers about values. Whatever it forgets only adds runs, so a proof that
//! there is no bad run holds, and a bad run has to be confirmed with real values.

use std::collections::BTreeSet;

use crate::linear::{self, Rational, Relation, Sum};
use crate::model::Item;
use crate::search::Tuning;
use crate::symbolic::{Atom, Program, Test, Variable};
use crate::xpath::{Sketch, Value};

/// A loop that multiplies would make ever larger factors.
const MAX_FACTOR: u32 = 1 << 10;

#[derive(Clone, Default)]
pub struct Precision {
    /// The tests whose outcomes are remembered after their turn; `None` for all.
    pub tracked: Option<BTreeSet<Test>>,
    /// With it, loops are widened: bounds are exact up to this number, and near the model's own numbers.
    pub depth: Option<u32>,
    /// Of different stores, in all components together.
    pub max_stores: Option<usize>,
    /// A step that splits in many ways gets only some of them. Such a net has real runs to show, but proves nothing.
    pub samples: bool,
}

impl Precision {
    pub fn limited_by(&self, tuning: Tuning) -> Self {
        let most = match (&self.tracked, self.depth) {
            (None, None) => tuning.exact_stores,
            (None, Some(_)) => tuning.widened_stores,
            (Some(_), _) => usize::MAX,
        };
        let max_stores = self.max_stores.into_iter().chain((most < usize::MAX).then_some(most)).min();
        Self { max_stores, ..self.clone() }
    }

    /// `None` stands for what is no test's doing.
    pub fn remembers(&self, test: Option<Test>) -> bool {
        test.zip(self.tracked.as_ref()).is_none_or(|(test, tracked)| tracked.contains(&test))
    }
}

/// Widening with thresholds: a bound is relaxed to the next of finitely many numbers, so every loop settles.
pub struct Thresholds(BTreeSet<Rational>);

impl Thresholds {
    pub fn new(program: &Program, depth: u32) -> Self {
        let mut numbers = Vec::new();
        for site in program.sites() {
            site.sketch
                .walk(&mut |part| numbers.extend(if let Sketch::Number(number) = part { Some(*number) } else { None }));
        }
        for place in program.model.places.iter_enumerated().filter(|(id, _)| program.dataflow.sees(*id)).map(|it| it.1)
        {
            numbers.extend(place.tokens.runs().map(|(value, _)| value).filter_map(Value::as_number));
            numbers.extend(place.range.iter().flat_map(|range| [*range.start() as f64, *range.end() as f64]));
        }
        let results = program.model.transitions.iter().flat_map(|transition| &transition.results);
        for item in results.flat_map(|result| result.stated.iter().flatten()) {
            if let Item::Range(range) = item {
                numbers.extend([*range.start() as f64, *range.end() as f64]);
            }
        }
        let near = numbers.into_iter().flat_map(|number| [number - 1.0, number, number + 1.0]);
        let all = near.chain((0..=depth).map(f64::from)).flat_map(|number| [number, -number]);
        Self(all.filter_map(linear::rational).collect())
    }

    /// Atoms that follow from these, and that come from a finite stock.
    pub fn widen(&self, atoms: &[Atom]) -> Vec<Atom> {
        let is_fixed = |atom: &&Atom| atom.relation() == Relation::Equal && atom.form().terms().len() == 1;
        let fixed =
            Vec::from_iter(atoms.iter().filter(is_fixed).filter(|atom| atom.unknowns().all(Variable::is_numeric)));
        // Counters that rise together keep their distance.
        let mut distances = Vec::new();
        for first in fixed.iter().filter(|atom| !self.0.contains(atom.bound())) {
            let distance = |second: &&Atom| {
                let bound = Sum::constant(first.bound() - second.bound());
                Atom::new(&first.form().minus(second.form()), Relation::Equal, &bound).ok()
            };
            distances.extend(fixed.iter().filter_map(distance).filter(|atom| self.0.contains(atom.bound())));
        }
        atoms.iter().flat_map(|atom| self.relax(atom)).chain(distances).collect()
    }

    fn relax(&self, atom: &Atom) -> Vec<Atom> {
        let largest = Rational::from(MAX_FACTOR);
        if atom.form().terms().iter().any(|(_, factor)| *factor > largest || -factor.clone() > largest) {
            return Vec::new();
        }
        if self.0.contains(atom.bound()) {
            return vec![atom.clone()];
        }
        let above = self.0.range(atom.bound()..).next().map(|bound| (Relation::Below, bound));
        let below = self.0.range(..atom.bound()).next_back().map(|bound| (Relation::Above, bound));
        let bounds = match atom.relation() {
            Relation::Below | Relation::AtMost => [above, None],
            Relation::Above | Relation::AtLeast => [below, None],
            Relation::Equal => [above, below],
            Relation::Unequal => [None, None],
        };
        // Over integers a strict bound moves off its threshold, and would then be relaxed again.
        let weak = |relation| if relation == Relation::Below { Relation::AtMost } else { Relation::AtLeast };
        let bounded = |(relation, bound): (Relation, &Rational)| {
            let relation = if atom.form().is_integer() { weak(relation) } else { relation };
            Atom::new(atom.form(), relation, &Sum::constant(bound.clone())).ok()
        };
        bounds.into_iter().flatten().filter_map(bounded).collect()
    }
}
