//! Worked examples of linear arithmetic.

use super::*;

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
