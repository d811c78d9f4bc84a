//! Holds linear arithmetic to brute force on small boxes of integers, and to the `z3` program on anything.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::io::Write as _;
use std::process::Command;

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

/// Questions in SMT-LIB 2, with the answers that they should get.
#[derive(Default)]
struct Script {
    text: String,
    expected: Vec<(bool, String)>,
}

impl Script {
    fn expect(&mut self, satisfiable: bool, formula: &str, seed: u64, claim: &str) {
        writeln!(self.text, "(push) (assert {formula}) (check-sat) (pop)").unwrap();
        self.expected.push((satisfiable, format!("seed {seed}: {claim}")));
    }

    /// Returns how many questions z3 left open.
    fn run(&self) -> usize {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        // z3 never ends on some unbounded problems, and there it overlooks a limit on its work.
        writeln!(file, "(set-option :timeout 100)").unwrap();
        for index in 0..MAX_UNKNOWNS {
            writeln!(file, "(declare-const i{index} Int) (declare-const r{index} Real)").unwrap();
        }
        file.write_all(self.text.as_bytes()).unwrap();
        let output = Command::new("z3").arg("-smt2").arg(file.path()).output().expect("z3 is installed");
        let answers = String::from_utf8(output.stdout).unwrap();
        assert_eq!(answers.lines().count(), self.expected.len(), "{answers}");
        for (answer, (satisfiable, claim)) in answers.lines().zip(&self.expected) {
            assert!(answer == "unknown" || answer == if *satisfiable { "sat" } else { "unsat" }, "{claim}: {answer}");
        }
        answers.lines().filter(|&answer| answer == "unknown").count()
    }
}

const MAX_UNKNOWNS: usize = 8;

/// With whole factors, and in integer arithmetic if it can be, which z3 is much better at.
fn smt_comparison(comparison: &Comparison) -> String {
    let numbers = comparison.terms.iter().map(|(_, factor)| factor).chain([&comparison.bound]);
    let scale =
        numbers.fold(Rational::ONE, |scale, number| Rational::from((number * &scale).denominator().clone()) * scale);
    let is_integer = comparison.terms.iter().all(|(name, _)| name.is_integer());
    let scaled = |number: &Rational| {
        let (whole, point) = (number * &scale, if is_integer { "" } else { ".0" });
        if whole < Rational::ZERO { format!("(- {}{point})", -whole) } else { format!("{whole}{point}") }
    };
    let mut sum = scaled(&Rational::ZERO);
    for (name, factor) in &comparison.terms {
        let name = match name {
            Name::Integer(index) if is_integer => format!("i{index}"),
            Name::Integer(index) => format!("(to_real i{index})"),
            Name::Real(index) => format!("r{index}"),
        };
        write!(sum, " (* {} {name})", scaled(factor)).unwrap();
    }
    let operator = match comparison.relation {
        Below => "<",
        AtMost => "<=",
        Equal => "=",
        Unequal => "distinct",
        AtLeast => ">=",
        Above => ">",
    };
    format!("({operator} (+ {sum}) {})", scaled(&comparison.bound))
}

fn smt_all(comparisons: impl IntoIterator<Item = Comparison>) -> String {
    format!("(and true {})", Vec::from_iter(comparisons.into_iter().map(|one| smt_comparison(&one))).join(" "))
}

/// Solutions of the part: on its edges, where a mistake would most likely be, and anywhere.
fn samples(rng: &mut Rng, part: &[Constraint<Name>], names: &[Name]) -> BTreeSet<Values> {
    let mut samples = BTreeSet::from_iter(solution(part));
    for _ in 0..4 {
        let mut narrowed = part.to_vec();
        for &name in names {
            let value = fraction(rng.i64(-12..=12), if name.is_integer() { 1 } else { 2 });
            let mut extra = Comparison { terms: vec![(name, Rational::ONE)], relation: Equal, bound: value };
            if !part.is_empty() && rng.bool() {
                extra = Comparison { relation: Equal, ..Comparison::of(&part[rng.usize(..part.len())]) };
            }
            narrowed.push(extra.normalised().unwrap());
            if is_satisfiable(&narrowed) != Some(true) {
                narrowed.pop();
            }
        }
        samples.extend(solution(&narrowed));
    }
    samples
}

fn ask_about(seed: u64, tally: &mut Tally, script: &mut Script) {
    let mut rng = Rng::with_seed(seed);
    let share_of_integers = [0.0, 0.5, 1.0][rng.usize(..3)];
    let count = rng.usize(1..=MAX_UNKNOWNS);
    let name = |index| if rng.f64() < share_of_integers { Name::Integer(index) } else { Name::Real(index) };
    let names = (0..count).map(name).collect();
    let mut problem = Problem::random(&mut rng, names);
    if rng.usize(..3) == 0 {
        problem = problem.within([3, 10, 1_000_000][rng.usize(..3)]);
    }
    let Some(claims) = tally.examine(seed, &problem) else { return };
    let input = smt_all(problem.comparisons.clone());
    script.expect(claims.is_some(), &input, seed, "satisfiability");
    let Some(Claims { equivalents, projection }) = claims else { return };
    let smt = |all: &Vec<Constraint<Name>>| smt_all(all.iter().map(Comparison::of));
    for equivalent in &equivalents {
        script.expect(false, &format!("(xor {input} {})", smt(equivalent)), seed, "equivalence");
    }
    let union = Vec::from_iter(projection.parts.iter().map(smt)).join(" ");
    script.expect(false, &format!("(and {input} (not (or false {union})))"), seed, "the projection is a superset");
    for part in projection.parts.iter().filter(|_| projection.is_exact) {
        for values in samples(&mut rng, part, &problem.kept) {
            assert!(all_hold(part, &values), "seed {seed}");
            let fixed = values.into_iter().map(|(name, bound)| Comparison { bound, ..bound_on(name, Equal, 0) });
            script.expect(true, &format!("(and {input} {})", smt_all(fixed)), seed, "the projection is exact");
        }
    }
}

#[test]
#[ignore = "needs z3"]
fn arithmetic_agrees_with_z3() {
    let (mut tally, mut questions, mut left_open) = (Tally::default(), 0, 0);
    for batch in Vec::from_iter(seeds(3000)).chunks(100) {
        let mut script = Script::default();
        batch.iter().for_each(|&seed| ask_about(seed, &mut tally, &mut script));
        questions += script.expected.len();
        left_open += script.run();
    }
    println!("z3 left {left_open} of {questions} questions open");
    tally.assert_balanced();
    assert!(tally.inexact * 8 <= tally.satisfiable && left_open * 100 <= questions, "{tally:?}");
}

/// Reads the likes of `2 i + -1 x <= 0.5, x != 0`. The names from `i` to `n` are integers.
fn parsed(text: &str) -> Vec<Constraint<Name>> {
    let number = |word: &str| rational(word.parse().unwrap()).unwrap();
    let constraint = |text: &str| {
        let words: Vec<&str> = text.split_whitespace().collect();
        let [sum @ .., relation, bound] = &words[..] else { panic!("{text}") };
        let term = |term: &[&str]| match term {
            [factor, name] => (named(name), number(factor)),
            _ => (named(term[0]), Rational::ONE),
        };
        let relations = [("<", Below), ("<=", AtMost), ("=", Equal), ("!=", Unequal), (">=", AtLeast), (">", Above)];
        let relation = BTreeMap::from(relations)[relation];
        let terms = sum.split(|&word| word == "+").map(term).collect();
        Comparison { terms, relation, bound: number(bound) }.normalised().unwrap()
    };
    text.split_terminator(',').map(constraint).collect()
}

fn named(letter: &str) -> Name {
    let index = usize::from(letter.as_bytes()[0]);
    if ("i"..="n").contains(&letter) { Name::Integer(index) } else { Name::Real(index) }
}

fn sorted(text: &str) -> Vec<Constraint<Name>> {
    let mut all = parsed(text);
    all.sort();
    all
}

#[test]
fn doubles_are_read_as_they_are_spelt_and_come_back() {
    assert_eq!([0.1, -2.5e3, -0.0].map(rational), [fraction(1, 10), fraction(-2500, 1), Rational::ZERO].map(Some));
    assert_eq!([f64::NAN, f64::INFINITY, f64::NEG_INFINITY].map(rational), [None, None, None]);
    assert_eq!(floor(&fraction(-1, 2)), Rational::NEG_ONE);
    for number in [f64::MAX, f64::MIN_POSITIVE, 5e-324] {
        assert_eq!(nearest_double(&rational(number).unwrap()), number);
    }
    for seed in seeds(500) {
        let mut rng = Rng::with_seed(seed);
        let number = f64::from_bits(rng.u64(..));
        assert_eq!(rational(number).as_ref().map(nearest_double), number.is_finite().then_some(number));
        let (numerator, denominator) = (rng.i64(-1 << 53..1 << 53), rng.i64(1..1 << 40));
        assert_eq!(nearest_double(&fraction(numerator, denominator)), numerator as f64 / denominator as f64);
    }
}

#[test]
fn a_constraint_has_one_normal_form() {
    assert_eq!(parsed("-0.5 x + 1.5 y < 1, 2 i + 4 j < 5"), parsed("x + -3 y > -2, i + 2 j <= 2"));
    let all = parsed("x + -1 y < 0, 2 x = 1, x + y <= 3");
    let renamed: Vec<_> = all.iter().map(|one| one.map(|_| named("i"))).collect();
    assert_eq!(renamed, [Err(false), Err(false), Ok(parsed("i <= 1").remove(0))]);
}

#[test]
fn thin_unbounded_regions_are_decided() {
    for (text, expected) in [
        ("i + -2 j = 0, i + -2 k = 1", false),
        ("3 i + -3 j + x = 0, x >= 1, x <= 2", false),
        ("i + -3 j + -1 k >= 1, i + -3 l + k <= 1, i + -3 m = 0, k = 0, j + -1 l >= 0", false),
        ("1000003 i + -999983 j = 1, i >= 0", true),
        ("1000003 i + -999983 j + x = 0, x > 0.5, x < 1.5, i + -1 k > 7, k != 0", true),
    ] {
        let all = parsed(text);
        assert_eq!(is_satisfiable(&all), Some(expected), "{text}");
        assert_eq!(plain_solution(&all).is_some_and(|values| all_hold(&all, &values)), expected, "{text}");
    }
}

#[test]
fn plain_solutions_are_plain() {
    for (text, expected) in [
        ("x > 999.5", "1000"),
        ("x < -7.5", "-8"),
        ("x > 0, x < 1", "1/2"),
        ("x > 0.12, x < 0.2", "13/100"),
        ("x != 0", "1"),
        ("3 x = 1", "1/3"),
        ("x + 3 y = 1", "1 0"),
        ("x + -1 y > 0, y + -1 z > 0", "2 1 0"),
        ("x + y > 100, x <= 70, y <= 70", "31 70"),
    ] {
        let values = plain_solution(&parsed(text)).unwrap();
        assert_eq!(Vec::from_iter(values.values().map(Rational::to_string)).join(" "), expected, "{text}");
    }
}

#[test]
fn constraints_are_merged_and_simplified() {
    assert_eq!(merged(&parsed("x <= 3, i >= 0, x >= 3, i != 0, i + x > 0")), sorted("x = 3, i >= 1, i + x > 0"));
    for (text, expected) in [
        ("x >= 0, y >= 0, x + y > -1, x + y != -2", "x >= 0, y >= 0"),
        ("x >= 0, y >= 0, x + y <= 0, x + z < 4", "x = 0, y = 0, z < 4"),
        ("x + -1 y = 0, x + -1 z = 0, x > 1", "x + -1 z = 0, y + -1 z = 0, z > 1"),
        ("i + -1 x = 0, x > 0.5", "i + -1 x = 0, i >= 1"),
    ] {
        assert_eq!(simplified(&parsed(text)), sorted(expected), "{text}");
    }
}

#[test]
fn projections_are_exact_where_they_can_be() {
    let onto_y_and_k = |text| project(&parsed(text), |name| [named("y"), named("k")].contains(name));
    for (text, parts) in [
        ("y + -1 i <= 0, i <= 100", &["y <= 100"][..]),
        ("y > 0, y > 1, x + -1 y > 0, x != 5", &["y > 0, y > 1"]),
        ("i >= 0, i <= 100, i + -1 k != 0", &[""]),
        ("i + -1 y <= 0, i + -1 y > -1", &[""]),
        ("x >= 0, x + -1 y <= 0, x + -1 k != 0", &["k != 0, y = 0", "y > 0"]),
        ("2 i + -1 k = 0, i >= 1, i <= 2", &["k = 2", "k = 4"]),
    ] {
        let parts = parts.iter().map(|part| sorted(part)).collect();
        assert_eq!(onto_y_and_k(text), Projection { parts, is_exact: true }, "{text}");
    }
    assert_eq!(onto_y_and_k("2 i + -1 k = 0, i >= 1"), Projection { parts: vec![parsed("k >= 2")], is_exact: false });
}

#[test]
fn a_projection_with_too_many_parts_becomes_a_superset() {
    let all = parsed("2 i + -1 x = 0, 2 j + -1 y = 0, i >= 0, i <= 9, j >= 0, j <= 9");
    let Projection { parts, is_exact } = project(&all, |name| !name.is_integer());
    assert!(!is_exact && parts.len() <= 64);
    for (i, j) in (0..100).map(|pair| (pair / 10, pair % 10)) {
        let point = Values::from([(named("x"), (2 * i).into()), (named("y"), (2 * j).into())]);
        assert!(parts.iter().any(|part| all_hold(part, &point)), "{point:?}");
    }
}
