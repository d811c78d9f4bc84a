//! Unknowns of which nothing is stated. No list has all their values, but what holds for all must hold for a sample.

use super::survey::Survey;
use super::trial::{Trial, count_verdict, token_order};
use super::vocabulary::Vocabulary;
use super::workflows::Workflow;
use gwcheck::internals::modules::options::Check;
use gwcheck::internals::modules::report::Verdict;

const CHECKS: [Check; 4] = [Check::DeadlockFree, Check::CleanFinish, Check::Safe, Check::Terminates];

const COPIES: Vocabulary =
    Vocabulary { tests: &[], expressions: &["A", "B"], growing: &["B"], constants: &[], has_counters: false };

/// `samples` are items of a list in a settings file.
fn proofs_cover_samples(vocabulary: &Vocabulary, samples: &[&str], unknown_percent: usize) {
    let survey = Survey::take(50, |random, notes| {
        let (Workflow { draft, .. }, order) = (Workflow::random(random, vocabulary, 3), token_order(random));
        let checks = [&CHECKS[..], &[Check::CanFinish]].concat();
        let list = || format!("[\"{}\"]", random.choose_multiple(samples.iter().copied(), 4).join("\", \""));
        let (text, stated) = (draft.text(), draft.stating(list));
        let sampled = Trial::new(&text, &stated, order, &checks, notes).with_every_value();
        let trial = Trial::new(&text, &draft.settings, order, &checks, notes).varied(random, notes);
        notes.model += &format!("\nwith the samples\n{stated}");
        let found = trial.with_symbols(notes);
        found.checks.iter().for_each(|check| count_verdict(check, notes));
        let Some(sampled) = sampled else { return };
        let is_violated = |name| sampled.check(name).unwrap().verdict == Verdict::Violated;
        // A loop may need a result that is not among the samples in order to end.
        let has_all_exits = !stated.contains("result") || !is_violated("terminates");
        for check in found.checks.iter().filter(|check| check.name != "can-finish" || has_all_exits) {
            if check.verdict == Verdict::Holds && is_violated(&check.name) {
                let message = &sampled.check(&check.name).unwrap().evidence.message;
                notes.fail(format_args!("{} holds, but with the samples {message}", check.name));
            }
        }
        notes.count("compared");
    });
    survey.assert_often(70, ["compared"]);
    survey.assert_both_verdicts(4, &["deadlock-free", "can-finish"]);
    survey.assert_unknown_at_most(unknown_percent);
}

#[test]
fn proofs_about_texts_cover_samples() {
    let tests = &[
        "A = 'ok'",
        "A != 'okay'",
        "A = ''",
        "A = B",
        "A != B",
        "starts-with(A, 'ok')",
        "starts-with(A, 'no')",
        "starts-with(A, 'o')",
        "contains(A, 'k')",
        "contains(A, 'ok')",
        "contains(A, 'ay')",
        "string-length(A) ~ K",
        "string-length(A) ~ string-length(B)",
        "string(A)",
        "substring(A, 1, 2) = 'ok'",
        "substring(A, 1, 2) != 'o'",
    ];
    let vocabulary = Vocabulary { tests, expressions: &["A", "B", "'ok'"], constants: &["ok", "no"], ..COPIES };
    proofs_cover_samples(&vocabulary, &["'ok'", "'okay'", "''", "'no'", "'nok'", "'o'", "'k'", "'say'", "'z'"], 10);
}

#[test]
fn proofs_about_reals_cover_samples() {
    let vocabulary = Vocabulary {
        tests: &["A ~ K", "A ~ K", "A ~ B", "A + B ~ K", "2 * A ~ B + 0.5", "A - B ~ C", "floor(A) ~ B", "A mod 2 ~ 1"],
        expressions: &["B", "3 - A", "floor(A)", "K"],
        growing: &["A + 1", "A - B", "A div 2", "round(A)", "ceiling(B)"],
        constants: &["0", "1.5"],
        has_counters: true,
    };
    proofs_cover_samples(&vocabulary, &["-2.5", "-1", "0", "0.25", "0.5", "1", "1.5", "2", "3", "3.5"], 15);
}

#[test]
fn proofs_about_paths_cover_samples() {
    let tests = &[
        "A/n ~ K",
        "A/n ~ B/n",
        "A/@t = 'a'",
        "A/@t != B/@t",
        "count(A/item) ~ K",
        "count(A/item) ~ B/n",
        "count(A/item) ~ count(B/item)",
        "A/item",
        "not(A/note)",
        "A/item/part",
        "A/item[part]",
        "count(A/item[part]) ~ count(A/item)",
        "A/fee or sum(A/fee) ~ K",
    ];
    let samples = [
        "<o t='a'><n>0</n></o>",
        "<o t='b'><n>1</n><item/></o>",
        "<o t='a'><n>2</n><item><part/></item><note/></o>",
        "<o t='c'><n>1.5</n><item/><item><part/><part/></item></o>",
        "<o t='b'><n>-1</n><note/><fee>2</fee></o>",
        "<o t='a'><n>3</n><item/><item/><item/></o>",
    ];
    let constants = &["<o t='a'><n>1</n><item/></o>"];
    proofs_cover_samples(&Vocabulary { tests, constants, ..COPIES }, &samples, 10);
}

#[test]
fn proofs_about_opaque_terms_cover_samples() {
    let vocabulary = Vocabulary {
        tests: &[
            "A * B ~ K",
            "A * A ~ B",
            "A ~ K",
            "A ~ B",
            "substring(A, 1, 1) = '1'",
            "concat(A, B) = '12'",
            "A div B ~ K",
            "A mod B ~ 1",
            "(A div B) * C ~ A",
            "K - A div B ~ C",
        ],
        expressions: &["A", "B", "(A * B) mod 3"],
        growing: &["A * B", "A + 1"],
        constants: &["1", "2"],
        has_counters: false,
    };
    proofs_cover_samples(&vocabulary, &["-1", "0", "0.5", "1", "2", "3", "12"], 30);
}
