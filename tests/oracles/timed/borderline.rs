//! The workflows in `borderline/`, each of which is just inside or just outside a side condition.
//!
//! Each paragraph there has a comment, a workflow in the [short notation](super::notation), and then any verdicts.
//! The explorer that counts ticks gives those of the checks, unless the workflow is too large for it.
//! No method may contradict a verdict, and those named after `by` must reach it. Those after `not by` must leave it open.

use std::time::Duration;

use gwcheck::internals::ALL_CHECKS;
use gwcheck::internals::modules::model::SECOND;
use gwcheck::internals::modules::options::{Fairness, TokenOrder};
use gwcheck::internals::modules::report::Verdict;

use super::notation::to_xml;
use super::trial::{Method, Tally, Trial};
use crate::load;
use crate::naive::Naive;

const AMPLE: Duration = Duration::from_secs(60);
/// For a method that need not decide anything, and may go on until it is stopped.
const BRIEF: Duration = Duration::from_millis(50);

#[test]
fn borderline_workflows_get_no_wrong_verdict() {
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/oracles/timed/borderline")).unwrap() {
        std::fs::read_to_string(file.unwrap().path()).unwrap().split("\n\n").for_each(try_case);
    }
}

fn try_case(case: &str) {
    let lines = Vec::from_iter(case.lines().filter(|line| !line.starts_with("# ")));
    let text = to_xml(lines[0], lines[1]);
    let (mut stated, mut requirements, mut promises) = (Vec::new(), Vec::new(), Vec::new());
    let (mut order, mut fairness) = (TokenOrder::Fifo, Fairness::None);
    for line in &lines[2..] {
        match line.split_once(": ").unwrap() {
            ("fairness", name) => fairness = serde_json::from_value(name.into()).unwrap(),
            ("order", "any") => order = TokenOrder::Any,
            (head, asked) => {
                let (holds, check) = (head.starts_with("holds"), ALL_CHECKS.iter().find(|check| check.name() == asked));
                let checks = Vec::from_iter(check.map(|&check| (check, holds)));
                let formulas = Vec::from_iter(check.is_none().then(|| ("formula", asked.into(), holds)));
                for method in Method::ALL.into_iter().filter(|method| head.contains(&format!("{method:?}"))) {
                    promises.push((method, Trial::new(&text, (order, fairness), None, &checks, &formulas), line));
                }
                stated.extend(checks);
                requirements.extend(formulas);
            }
        }
    }
    let (naive, mut tally) = (Naive::with_ticks(&load(&text, order), SECOND, 1500), Tally::new());
    let trial = Trial::new(&text, (order, fairness), naive.as_ref(), &stated, &requirements);
    Method::ALL.into_iter().for_each(|method| _ = trial.alone(method, BRIEF, &mut tally));
    trial.judge_endings_and_firings();
    trial.together(BRIEF, &mut tally);
    for (method, trial, line) in promises {
        let is_refused = line.contains("not by");
        let verdicts = trial.alone(method, if is_refused { 10 * BRIEF } else { AMPLE }, &mut tally);
        assert_eq!(verdicts == [Verdict::Unknown], is_refused, "{line}\n{case}");
    }
}
