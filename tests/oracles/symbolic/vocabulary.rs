//! What the tests and expressions of a generated workflow look like.
//!
//! `A`, `B` and `C` stand for variables, `K` for a small number, and `~` for a comparison.

use fastrand::Rng;

pub struct Vocabulary {
    pub tests: &'static [&'static str],
    /// They may be applied again and again, and give finitely many values.
    pub expressions: &'static [&'static str],
    /// They are only applied outside of loops.
    pub growing: &'static [&'static str],
    pub constants: &'static [&'static str],
    pub has_counters: bool,
}

pub const INTEGERS: Vocabulary = Vocabulary {
    tests: &[
        "A ~ K",
        "A ~ K",
        "A ~ K",
        "A ~ B",
        "A ~ B",
        "A ~ B + K",
        "A + B ~ K",
        "2 * A ~ B + K",
        "A + B ~ C",
        "A - B ~ 2 * C - K",
        "3 * A - 2 * B ~ K",
        "A div 2 ~ B",
        "A mod 2 = 0",
        "(A + B) mod 3 ~ 1",
        "floor(A div 2) ~ B - 1",
        "-A ~ K - 2",
        "A ~ 1.5",
    ],
    expressions: &["B", "(A + 1) mod 3", "(A + B) mod 3", "floor(A div 2)", "3 - A", "ceiling(B div 2)", "K"],
    growing: &["A + 1", "A - B", "A + B", "2 * A", "A div 2", "round(A div 2)"],
    constants: &["0", "1", "2"],
    has_counters: true,
};

impl Vocabulary {
    pub fn test(&self, random: &mut Rng, variables: &[&str]) -> String {
        let choice = random.u8(..10);
        let mut part = || fill(random, self.tests, variables);
        match choice {
            0 => format!("{} and {}", part(), part()),
            1 => format!("{} or {}", part(), part()),
            2 => format!("not({}) or ({} and {})", part(), part(), part()),
            _ => part(),
        }
    }

    pub fn expression(&self, random: &mut Rng, variables: &[&str], may_grow: bool) -> String {
        let forms = if may_grow && random.bool() { self.growing } else { self.expressions };
        fill(random, forms, variables)
    }
}

pub fn pick<T: Copy>(random: &mut Rng, options: &[T]) -> T {
    options[random.usize(..options.len())]
}

/// `A` is most often the first variable.
fn fill(random: &mut Rng, forms: &[&str], variables: &[&str]) -> String {
    let form = pick(random, forms);
    let first = if random.u8(..3) == 0 { random.usize(..variables.len()) } else { 0 };
    let part = |letter| match letter {
        'A'..='C' => format!("${}", variables[(first + letter as usize - 'A' as usize) % variables.len()]),
        'K' => random.u8(..4).to_string(),
        '~' => pick(random, &["<", "<=", "=", "!=", ">=", ">"]).into(),
        other => other.into(),
    };
    form.chars().map(part).collect()
}
