//! Models with more states than any search can visit.

use gwcheck::{Status, Verdict};

use crate::support::*;

/// So that a check which falls back on enumeration fails the test soon.
const FLAGS: &str = "--max-states 300000";

#[test]
fn sixty_guarded_branches_are_proved_sound() {
    let model = check(&run("generate branches 60").stdout, FLAGS);
    assert_eq!((model.status, model.complete), (Status::Ok, false));
    assert!(model.checks.iter().all(|check| check.method.contains("reduction")), "{:#?}", model.checks);
}

#[test]
fn one_gap_among_sixty_branches_is_found_and_its_trace_replays() {
    let folder =
        Folder::with(&[("gap.gwdl", &run("generate branches 60").stdout.replacen("$score &gt;=", "$score &gt;", 1))]);
    let found = folder.check(&format!("gap.gwdl {FLAGS}"));
    assert_eq!(evidence(&found.model(), "deadlock-free").message, "no condition accepts score1 = 50");
    folder.write("report.json", &found.stdout);
    assert_contains(&folder.run("replay gap.gwdl report.json").stdout, "The workflow is stuck.");
}

#[test]
fn further_gaps_are_listed_unless_the_report_says_that_there_may_be_more() {
    let model = check(&run("generate branches 30").stdout.replacen("$score &gt;=", "$score &gt;", 3), FLAGS);
    let check = model.check("deadlock-free").unwrap();
    let causes = Vec::from_iter([&check.evidence].into_iter().chain(&check.others));
    let is_named = |place: &str| causes.iter().any(|cause| cause.message.contains(&format!("{place} = 50")));
    let warns = causes.last().unwrap().notes.iter().any(|note| note.contains("may be more causes"));
    assert!(["score1", "score2", "score3"].into_iter().all(is_named) || warns, "{causes:#?}");
}

#[test]
fn a_cyclic_net_is_proved_live_and_safe() {
    let model = check(&switches(50), &format!("--check deadlock-free,live,safe,bounded {FLAGS}"));
    assert_eq!(model.status, Status::Ok, "{:#?}", model.checks);
}

#[test]
fn an_unbounded_net_is_proved_free_of_deadlocks() {
    let model = check(&net("ready=1 busy pile", &["take: ready > busy", "put: busy > ready pile"]), FLAGS);
    assert_eq!((verdict(&model, "deadlock-free"), verdict(&model, "bounded")), (Verdict::Holds, Verdict::Violated));
}

#[test]
fn a_loop_that_piles_up_work_can_still_finish() {
    let text = net(
        "start=1 loop work end",
        &["go: start > loop", "again: loop > loop work", "do: work > end", "stop: loop > end"],
    );
    assert_eq!(verdict(&check(&text, FLAGS), "can-finish"), Verdict::Holds);
}

#[test]
fn counts_near_the_limits_of_integers_give_no_false_proof() {
    for tokens in [(1 << 31) - 1, 1 << 31, (1 << 53) + 1, (1 << 62) + 1, i64::MAX as u64] {
        // One token is left over, which floating point would not see.
        let content = nodes(&format!("heap={tokens} rest"), &["most: >", "last: heap > rest"])
            + &arc("heap", "most", &weight(tokens - 1));
        let many = switches(40).replace("</net>", &format!("{content}</net>"));
        let model = check(&many, &format!("--check no-dead-transitions,safe,live --timeout 5 {FLAGS}"));
        assert_ne!(verdict(&model, "no-dead-transitions"), Verdict::Violated, "{tokens}");
        assert_eq!(verdict(&model, "safe"), Verdict::Violated, "{tokens}");
        assert_ne!(verdict(&model, "live"), Verdict::Holds, "{tokens}");
    }
}

#[test]
fn a_small_model_is_only_enumerated() {
    let model = run("check models/order-gap.gwdl --format json").model();
    assert!(model.complete && model.checks.iter().all(|check| check.method == "enumeration"));
}
