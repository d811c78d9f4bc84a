//! Random problems of linear arithmetic, held to brute force on small boxes of integers.

mod examples;
mod z3;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use gwcheck::internals::modules::linear::Relation::{self, Above, AtLeast, AtMost, Below, Equal, Unequal};
use gwcheck::internals::modules::linear::{
    Constraint, Projection, Rational, Sum, Unknown, floor, is_satisfiable, merged, nearest_double, plain_solution,
    project, rational, simplified, solution,
};

use crate::seeds;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Name {
    Integer(usize),
    Real(usize),
}

impl Unknown for Name {
    fn is_integer(&self) -> bool {
        matches!(self, Self::Integer(_))
    }
}

type Values = BTreeMap<Name, Rational>;

/// A constraint as it was written, which does not depend on the normal form.
#[derive(Clone, Debug)]
struct Comparison {
    terms: Vec<(Name, Rational)>,
    relation: Relation,
    bound: Rational,
}

impl Comparison {
    fn of(constraint: &Constraint<Name>) -> Self {
        let (terms, bound) = (constraint.form().terms().to_vec(), constraint.bound().clone());
        Self { terms, relation: constraint.relation(), bound }
    }

    /// An unknown without a value is zero.
    fn holds(&self, values: &Values) -> bool {
        let mut total = Rational::ZERO;
        for (name, factor) in &self.terms {
            total += factor * values.get(name).unwrap_or(&Rational::ZERO);
        }
        match self.relation {
            Below => total < self.bound,
            AtMost => total <= self.bound,
            Equal => total == self.bound,
            Unequal => total != self.bound,
            AtLeast => total >= self.bound,
            Above => total > self.bound,
        }
    }

    fn normalised(&self) -> Result<Constraint<Name>, bool> {
        let add = |sum: Sum<Name>, (name, factor): &(Name, Rational)| sum.plus(&Sum::of(*name).times(factor));
        let left = self.terms.iter().fold(Sum::constant(Rational::ZERO), add);
        Constraint::new(&left, self.relation, &Sum::constant(self.bound.clone()))
    }
}

fn fraction(numerator: i64, denominator: i64) -> Rational {
    Rational::from(numerator) / Rational::from(denominator)
}

fn bound_on(name: Name, relation: Relation, bound: i64) -> Comparison {
    Comparison { terms: vec![(name, Rational::ONE)], relation, bound: bound.into() }
}

#[derive(Debug)]
struct Problem {
    names: Vec<Name>,
    kept: Vec<Name>,
    comparisons: Vec<Comparison>,
}

impl Problem {
    fn random(rng: &mut Rng, names: Vec<Name>) -> Self {
        let (largest_factor, has_fractions) = ([1, 1, 1, 3, 9][rng.usize(..5)], rng.usize(..4) == 0);
        let denominator = |rng: &mut Rng| if has_fractions { rng.i64(1..=3) } else { 1 };
        // Most comparisons hold at one point, or few problems would be satisfiable.
        let planted: Values = names.iter().map(|&name| (name, rng.i64(-2..=2).into())).collect();
        let mut comparisons = Vec::new();
        for _ in 0..rng.usize(1..=names.len() * 3 / 2 + 2) {
            let mut terms = Vec::new();
            for _ in 0..rng.usize(1..=3) {
                let factor = rng.i64(1..=largest_factor) * if rng.bool() { 1 } else { -1 };
                terms.push((names[rng.usize(..names.len())], fraction(factor, denominator(rng))));
            }
            let centre = terms.iter().fold(Rational::ZERO, |total, (name, factor)| total + factor * &planted[name]);
            let bound = centre + fraction(rng.i64(-3..=3) * rng.i64(0..=2), denominator(rng));
            let mut comparison = Comparison { terms, relation: Equal, bound };
            for _ in 0..3 {
                comparison.relation = [Below, AtMost, AtMost, Equal, Unequal, AtLeast, AtLeast, Above][rng.usize(..8)];
                if comparison.holds(&planted) {
                    break;
                }
            }
            // Thin strips are what is hard for a search for integers.
            if matches!(comparison.relation, AtLeast | Above) && rng.usize(..4) == 0 {
                let bound = &comparison.bound + fraction(rng.i64(0..=4), denominator(rng));
                comparisons.push(Comparison { relation: [Below, AtMost][rng.usize(..2)], bound, ..comparison.clone() });
            }
            comparisons.push(comparison);
        }
        let kept = names.iter().copied().filter(|_| rng.bool()).collect();
        Self { names, kept, comparisons }
    }

    fn within(mut self, radius: i64) -> Self {
        for &name in &self.names {
            self.comparisons.extend([bound_on(name, AtLeast, -radius), bound_on(name, AtMost, radius)]);
        }
        self
    }

    /// `None` if one is false by itself.
    fn constraints(&self) -> Option<Vec<Constraint<Name>>> {
        self.comparisons
            .iter()
            .map(Comparison::normalised)
            .filter(|result| *result != Err(true))
            .map(Result::ok)
            .collect()
    }

    fn holds(&self, values: &Values) -> bool {
        self.comparisons.iter().all(|comparison| comparison.holds(values))
    }
}

/// All that is claimed about a satisfiable problem, besides its solutions.
struct Claims {
    /// What `merged` and `simplified` make of it.
    equivalents: [Vec<Constraint<Name>>; 2],
    projection: Projection<Name>,
}

#[derive(Debug, Default)]
struct Tally {
    satisfiable: usize,
    unsatisfiable: usize,
    gave_up: usize,
    inexact: usize,
}

impl Tally {
    /// Checks what needs no oracle. `None` if the search gave up, and no claims if the problem is unsatisfiable.
    fn examine(&mut self, seed: u64, problem: &Problem) -> Option<Option<Claims>> {
        let Some(all) = problem.constraints() else {
            self.unsatisfiable += 1;
            return Some(None);
        };
        assert!(
            all.iter()
                .all(|one| one.negated().negated() == *one && Comparison::of(one).normalised().as_ref() == Ok(one))
        );
        let Some(satisfiable) = is_satisfiable(&all) else {
            self.gave_up += 1;
            return None;
        };
        let (solutions, projection) =
            ([solution(&all), plain_solution(&all)], project(&all, |name| problem.kept.contains(name)));
        if !satisfiable {
            assert!(solutions == [None, None] && projection.parts.is_empty(), "seed {seed}");
            self.unsatisfiable += 1;
            return Some(None);
        }
        for values in solutions {
            let values = values.unwrap_or_else(|| panic!("seed {seed}: no solution"));
            assert!(problem.holds(&values), "seed {seed}: {values:?}");
            assert!(values.iter().all(|(name, value)| value.is_int() || !name.is_integer()), "seed {seed}");
            assert!(all.iter().all(|one| one.holds(|name| values[name].clone())), "seed {seed}");
        }
        let is_kept = |one: &Constraint<Name>| one.unknowns().all(|name| problem.kept.contains(name));
        for part in &projection.parts {
            assert!(part.iter().all(is_kept), "seed {seed}");
            assert!(all.iter().all(|one| !is_kept(one) || part.contains(one)), "seed {seed}");
            assert_eq!(is_satisfiable(part), Some(true), "seed {seed}");
        }
        let equivalents = [merged(&all), simplified(&all)];
        assert!(equivalents.iter().all(|equivalent| equivalent.is_sorted()), "seed {seed}");
        self.satisfiable += 1;
        self.inexact += usize::from(!projection.is_exact);
        Some(Some(Claims { equivalents, projection }))
    }

    fn assert_balanced(&self) {
        println!("{self:?}");
        assert!(self.satisfiable > self.unsatisfiable / 4 && self.unsatisfiable > self.satisfiable / 20, "{self:?}");
        assert!(self.gave_up * 2000 <= self.satisfiable, "{self:?}");
    }
}

fn all_hold(all: &[Constraint<Name>], values: &Values) -> bool {
    all.iter().all(|one| Comparison::of(one).holds(values))
}

fn points_within(radius: i64, names: &[Name]) -> Vec<Values> {
    let Some((&name, others)) = names.split_first() else { return vec![Values::new()] };
    let mut points = Vec::new();
    for mut point in points_within(radius, others) {
        for value in -radius..=radius {
            point.insert(name, value.into());
            points.push(point.clone());
        }
    }
    points
}

#[test]
fn arithmetic_agrees_with_brute_force() {
    let mut tally = Tally::default();
    for seed in seeds(300) {
        let mut rng = Rng::with_seed(seed);
        let count = rng.usize(1..=4);
        let radius = [9, 5, 2, 1][count - 1];
        let problem = Problem::random(&mut rng, (0..count).map(Name::Integer).collect()).within(radius);
        let claims = tally.examine(seed, &problem).expect("a small box is searched to the end");
        let points = points_within(radius + 1, &problem.names);
        let mut shadow = BTreeSet::new();
        for mut point in points {
            let holds = problem.holds(&point);
            for equivalent in claims.iter().flat_map(|claims| &claims.equivalents) {
                assert_eq!(all_hold(equivalent, &point), holds, "seed {seed}: {point:?}");
            }
            if holds {
                point.retain(|name, _| problem.kept.contains(name));
                shadow.insert(point);
            }
        }
        assert_eq!(claims.is_some(), !shadow.is_empty(), "seed {seed}");
        let Some(Claims { projection, .. }) = claims else { continue };
        for point in points_within(radius + 1, &problem.kept) {
            let is_covered = projection.parts.iter().any(|part| all_hold(part, &point));
            assert!(
                is_covered == shadow.contains(&point) || is_covered && !projection.is_exact,
                "seed {seed}: {point:?}"
            );
        }
    }
    tally.assert_balanced();
    assert!(tally.inexact * 100 <= tally.satisfiable, "{tally:?}");
}
