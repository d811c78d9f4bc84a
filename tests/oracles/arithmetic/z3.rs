//! Holds linear arithmetic to the `z3` program.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::Command;

use super::*;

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
