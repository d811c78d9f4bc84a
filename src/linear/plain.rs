//! Solutions that are easy to read.
//!
//! It starts from any solution and makes one wish after the other. A wish that a brief search can grant along with
//! the earlier ones is kept, so there is a solution in hand at all times.

use super::constraint::Relation;
use super::decide::{for_each_group, solve_group};
use super::numbers::{Rational, floor, is_negative, magnitude};
use super::search::Search;
use super::sum::{Sum, Unknown};
use super::variables::{Atom, Point, Variable, variables_in};

/// How many more decimals than the value in hand has digits in its denominator a replacement may have.
const EXTRA_DECIMALS: usize = 3;

pub fn solve(all: &[Atom]) -> Option<Point> {
    let mut point = Point::default();
    let outcome = for_each_group(all, &mut |group| {
        if !Point::default().satisfies(group) {
            let mut search = Search::assuming(group);
            let point_in_hand = solve_group(group, &mut search)?;
            point.extend(Wishes { search, point: point_in_hand }.plainest(&variables_in(group)));
        }
        Ok(())
    });
    outcome.ok().map(|()| point)
}

struct Wishes<'a> {
    /// Assumes the constraints and the wishes that were granted.
    search: Search<'a>,
    /// Satisfies all of those.
    point: Point,
}

impl Wishes<'_> {
    fn plainest(mut self, variables: &[Variable]) -> Point {
        let mut steps = Vec::new();
        for variable in variables {
            let is_whole = variable.is_integer() || self.wish_multiple(variable, &Rational::ONE);
            steps.push(is_whole.then_some(Rational::ONE));
        }
        for (variable, step) in variables.iter().zip(&mut steps) {
            if step.is_none() {
                *step = self.wish_short_decimal(variable);
            }
        }
        for variable in variables {
            self.wish_bound(variable, Relation::AtLeast, &Rational::ZERO);
        }
        for (variable, step) in variables.iter().zip(&steps) {
            if let Some(step) = step {
                self.settle_near_zero(variable, step);
            }
        }
        self.point
    }

    /// Returns the step that was granted: a half, a tenth, a hundredth, and so on.
    fn wish_short_decimal(&mut self, variable: &Variable) -> Option<Rational> {
        let decimals = self.point.get(variable).denominator().to_string().len() + EXTRA_DECIMALS;
        let powers = std::iter::successors(Some(Rational::from(10)), |power| Some(power * Rational::from(10)));
        let divisors = std::iter::once(Rational::from(2)).chain(powers.take(decimals));
        divisors.map(|divisor| Rational::ONE / divisor).find(|step| self.wish_multiple(variable, step))
    }

    /// Fixes the variable at the multiple of its step that is closest to zero, by bisection.
    fn settle_near_zero(&mut self, variable: &Variable, step: &Rational) {
        let is_below_zero = is_negative(&self.point.get(variable));
        let (inwards, outward_step) =
            if is_below_zero { (Relation::AtLeast, -step) } else { (Relation::AtMost, step.clone()) };
        self.wish_bound(variable, inwards.mirrored(), &Rational::ZERO);
        let mut fewest_steps = Rational::ZERO;
        for attempt in 0.. {
            let steps = magnitude(&self.point.get(variable)) / step;
            if steps <= fewest_steps {
                break;
            }
            // Most often zero will do, or else the value in hand is the best already.
            let target = match attempt {
                0 => Rational::ZERO,
                1 => steps - Rational::ONE,
                _ => floor(&((&fewest_steps + steps) / Rational::from(2))),
            };
            if !self.wish_bound(variable, inwards, &(&target * &outward_step)) {
                fewest_steps = target + Rational::ONE;
            }
        }
        self.wish_bound(variable, Relation::Equal, &self.point.get(variable));
    }

    fn wish_multiple(&mut self, variable: &Variable, step: &Rational) -> bool {
        let is_met = (self.point.get(variable) / step).is_int();
        self.wish(is_met, &|search| search.assume_multiple(variable, step.clone()))
    }

    fn wish_bound(&mut self, variable: &Variable, relation: Relation, bound: &Rational) -> bool {
        let is_met = relation.holds(self.point.get(variable).cmp(bound));
        self.wish(is_met, &|search| search.assume_bound(&Sum::of(*variable), relation, bound))
    }

    fn wish(&mut self, is_met: bool, assume: &dyn Fn(&mut Search)) -> bool {
        let mark = self.search.mark();
        assume(&mut self.search);
        if is_met {
            return true;
        }
        let is_granted = self.search.run_briefly().is_ok();
        if is_granted {
            self.point = self.search.point();
        } else {
            self.search.undo(mark);
        }
        is_granted
    }
}
