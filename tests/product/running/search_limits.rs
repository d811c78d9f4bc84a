//! A limit that is hit gives `unknown`, never a pass.

use gwcheck::{Status, Verdict};

use crate::support::*;

/// Each flag, with far too little for 2^40 states.
const LIMITS: [(&str, &str); 3] = [("--max-states", "1000"), ("--timeout", "0.2"), ("--max-memory", "24M")];

#[test]
fn every_limit_leaves_a_check_unknown_and_names_its_flag() {
    for (flag, value) in LIMITS {
        let model = check(&switches(40), &format!("--no-reduce --threads 2 {flag} {value}"));
        assert_eq!((model.status, model.complete), (Status::Unknown, false), "{flag}");
        for name in ["deadlock-free", "live"] {
            assert_eq!(verdict(&model, name), Verdict::Unknown, "{flag}");
            assert_contains(evidence(&model, name).help.as_ref().unwrap(), flag);
        }
    }
}

#[test]
fn every_limit_leaves_an_exploration_incomplete() {
    for (flag, value) in LIMITS {
        let model = explore(&switches(40), &format!("--threads 2 {flag} {value}"));
        assert_eq!((model.status, model.complete), (Status::Unknown, false), "{flag}");
    }
}

#[test]
fn max_states_allows_exactly_that_many() {
    assert_eq!(check(&switches(4), "--no-reduce --max-states 16").status, Status::Ok);
    assert_eq!(check(&switches(4), "--no-reduce --max-states 15").status, Status::Unknown);
}

#[test]
fn a_deadlock_beyond_the_limit_is_not_called_absent() {
    let countdown = net("left=5000", &["tick: left >"]);
    assert_eq!(verdict(&check(&countdown, "--no-reduce --max-states 100"), "deadlock-free"), Verdict::Unknown);
    assert_eq!(verdict(&check(&countdown, "--timeout 0"), "deadlock-free"), Verdict::Violated);
}

#[test]
fn a_violation_within_the_limit_stands() {
    let model = check(&net("fuel=5000 tank", &["fill: fuel > tank"]), "--no-reduce --check safe,live --max-states 100");
    assert_eq!((model.status, model.complete), (Status::Violated, false));
    assert_eq!((verdict(&model, "safe"), verdict(&model, "live")), (Verdict::Violated, Verdict::Unknown));
}

#[test]
fn a_timeout_in_the_middle_of_a_batch_touches_no_other_model() {
    let folder = Folder::with(&[("a.pnml", &switches(2)), ("b.pnml", &switches(40)), ("c.pnml", &switches(3))]);
    let run = folder.check(". --no-reduce --timeout 2");
    let results: Vec<_> = run.report().models.iter().map(|model| (model.status, model.places)).collect();
    assert_eq!(results, [(Status::Ok, 4), (Status::Unknown, 80), (Status::Ok, 6)]);
    assert_eq!(run.code, 3);
}
