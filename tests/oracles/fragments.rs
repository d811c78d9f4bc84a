//! Collapsed fragments, against the explorer that counts ticks.

use std::time::Duration;

use fastrand::Rng;
use gwcheck::internals::modules::engines::{Board, Engine, Fragments, INQUIRE};
use gwcheck::internals::modules::explain::Subject;
use gwcheck::internals::modules::options::TokenOrder;

use super::structured::{Tally, assert_agrees, irregular_workflow, workflow};
use super::waits::{assert_common, assert_requirements_agree};
use super::{load, seeds};

fn collapse<'a>(subject: Subject<'a>, board: &'a Board<'a>) {
    Fragments { subject, board, inquire: INQUIRE }.resume(Duration::from_millis(300));
}

#[test]
fn collapsed_fragments_agree_with_ticks() {
    let mut tally = Tally::new();
    for seed in seeds(600) {
        let text = if seed % 4 == 0 { workflow } else { irregular_workflow }(&mut Rng::with_seed(seed));
        let order = if seed % 7 == 0 { TokenOrder::Any } else { TokenOrder::Fifo };
        assert_agrees(&load(&text, order), &format!("seed {seed}, {order:?}\n{text}"), &mut tally, collapse);
        assert_requirements_agree(&text, order, seed, &mut tally, &|subject, board| {
            // Together they would look at nearly every part.
            let asked = seed as usize % board.questions.len();
            (0..board.questions.len()).filter(|&index| index != asked).for_each(|index| board.withdraw(index));
            collapse(subject, board);
        });
    }
    let checks = ["deadlock-free", "can-finish", "clean-finish", "safe", "deadline", "no-dead-transitions"];
    let kinds = checks.into_iter().chain(["before", "at most", "leads to", "within", "LTL", "invariant"]);
    let kinds = Vec::from_iter(kinds.flat_map(|kind| ["Holds", "Violated"].map(|it| format!("{kind} {it}"))));
    let others = ["bounded Holds", "terminates Holds", "exact"];
    assert_common(&tally, &Vec::from_iter(kinds.iter().map(String::as_str).chain(others)));
}
