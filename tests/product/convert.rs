//! Converted and generated models.

use gwcheck::Status;

use crate::support::*;

#[test]
fn each_family_is_sound_and_has_the_states_of_its_formula() {
    for n in 1..=6u64 {
        let formulas = [
            ("parallel", 3u64.pow(n as u32) + 2),
            ("pipeline", (1..=8).fold(1, |product, k| product * (n + k) / k)),
            ("licences", (1 << n) * (8 + 4 * n + n * (n - 1)) / 8 + 2),
            ("guards", 6u64.pow(n as u32) + 2),
            ("branches", 24u64.pow(n as u32) + 2),
            ("timers", (1 << n) * (2 + n) / 2 + 2),
        ];
        for (family, states) in formulas.into_iter().filter(|formula| formula.1 < 100_000) {
            let text = run(&format!("generate {family} {n}")).stdout;
            assert_eq!(explore(&text, "").states, states, "{family} {n}");
            assert_eq!(check(&text, "--strict").status, Status::Ok, "{family} {n}");
        }
    }
}

#[test]
fn a_net_keeps_its_verdicts_in_the_other_format() {
    for (file, target, status) in
        [("claim.pnml", "gwdl", Status::Ok), ("licences-deadlock.gwdl", "pnml", Status::Violated)]
    {
        assert_eq!(check(&run(&format!("convert models/{file} --to {target}")).stdout, "").status, status);
    }
}

#[test]
fn promela_has_a_step_for_each_transition_and_keeps_names_in_comments() {
    let text = run_with_input("convert - --to promela", &net("a=2 b", &["t*/x: a > b"])).stdout;
    assert_contains(&text, "byte p0 = 2; /* a */");
    assert_contains(&text, ":: d_step { p0 >= 1 -> p0 = p0 - 1; p1 = p1 + 1 } /* t* /x */");
}

#[test]
fn what_the_target_cannot_express_is_refused() {
    let cases = [
        (workflow("", "<condition>$amount = 1</condition>"), "pnml", "a condition"),
        (project_file("models/quote-timeout.gwdl"), "promela", "events and time"),
        (net("a=2 b", &["t: a a > b"]), "gwdl", "several tokens"),
    ];
    for (text, target, words) in cases {
        let refused = run_with_input(&format!("convert - --to {target}"), &text);
        assert_eq!((refused.code, refused.stdout.as_str()), (2, ""));
        assert_contains(&refused.stderr, words);
    }
}
