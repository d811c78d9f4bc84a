//! The zone search, with its reductions, against the explorer that counts ticks.

use std::time::Duration;

use gwcheck::internals::modules::engines::{Engine, Zones};
use gwcheck::internals::modules::explain::Subject;
use gwcheck::internals::modules::model::Model;
use gwcheck::internals::modules::search::Tuning;
use gwcheck::internals::modules::space::Explorer;

use super::pool;
use super::structured::{Tally, assert_agrees, for_each_model};

fn assert_zones_agree(model: &Model, context: &str, tally: &mut Tally, tuning: Tuning) {
    assert_agrees(model, context, tally, |subject, board| {
        let subject = Subject { explorer: Explorer { tuning, ..subject.explorer }, ..subject };
        Zones { subject, board }.resume(Duration::MAX);
    });
}

fn assert_decides_much(tally: &Tally) {
    println!("{tally:#?}");
    let both = ["deadlock-free", "can-finish", "clean-finish", "no-dead-transitions", "safe", "deadline"];
    let verdicts = both.iter().flat_map(|check| [format!("{check} Holds"), format!("{check} Violated")]);
    let verdicts = verdicts.chain(["bounded Holds".into(), "terminates Holds".into()]);
    for kind in verdicts.map(|verdict| verdict + " by zone search").chain(["exact".into()]) {
        assert!(tally.get(&kind) > Some(&5), "{kind} is rare: {tally:#?}");
    }
}

#[test]
fn zone_search_agrees_with_ticks_on_one_thread() {
    let mut tally = Tally::new();
    for_each_model(1500, |model, context| assert_zones_agree(model, context, &mut tally, Tuning::sequential()));
    assert_decides_much(&tally);
}

#[test]
fn zone_search_agrees_with_ticks_on_several_threads() {
    let (mut tally, eager) = (Tally::new(), Tuning { page: 0, ..Tuning::parallel() });
    pool(3).install(|| for_each_model(300, |model, context| assert_zones_agree(model, context, &mut tally, eager)));
    assert_decides_much(&tally);
}
