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

#[test]
fn a_capacity_is_written_with_plain_arcs_alone() {
    let buffer = r#"<place id="p"><capacity><text>3</text></capacity></place>"#;
    for (text, states) in [
        (project_file("tests/cases/messages/capacity.gwdl"), 2),
        (pnml(&(nodes("", &["make: > p p", "use: p >"]) + buffer)), 4),
    ] {
        let converted = run_with_input("convert - --to pnml", &text).stdout;
        let mut arcs = converted.lines().filter(|line| line.contains("<arc "));
        assert!(arcs.all(|arc| !arc.contains("type")) && !converted.contains("<capacity"), "{converted}");
        assert_eq!(explore(&converted, "").states, states);
    }
}

#[test]
fn a_sound_model_with_capacities_stays_sound_as_pnml() {
    let limited = r#"<place id="out"><capacity><text>2</text></capacity></place>"#;
    for text in [
        edit(&workflow("", OPERATION), r#"<place ID="end""#, r#"<place ID="end" capacity="2""#),
        pnml(&(nodes("in=1", &["t: in > out"]) + limited)),
    ] {
        let converted = run_with_input("convert - --to pnml", &text).stdout;
        assert_contains(&converted, "(free)");
        assert_eq!(check(&converted, "--strict").status, Status::Ok, "{converted}");
    }
}

#[test]
fn what_another_reader_would_miss_is_warned_of() {
    for (more, words) in [
        (arc("b", "t", r#"<type value="inhibitor"/>"#), "no inhibitor or reset arcs"),
        (r#"<transition id="u"><delay/></transition>"#.into(), "times"),
    ] {
        let text = pnml(&(nodes("a=1 b", &["t: a > b"]) + &more));
        assert_contains(&run_with_input("convert - --to pnml", &text).stderr, words);
    }
}
