//! PNML in the dialects of the common tools.

use gwcheck::{Status, Verdict};

use crate::support::*;

fn counts(content: &str) -> (u64, u64, u64) {
    let model = explore(&pnml(content), "");
    (model.places, model.transitions, model.states)
}

#[test]
fn references_join_nested_pages_into_one_net() {
    let content = format!(
        r#"<page id="one">{}<page id="two"><referencePlace id="r1" ref="r2"/><referencePlace id="r2" ref="out"/>
           <referenceTransition id="rt" ref="t"/>{}</page></page>"#,
        nodes("in=1 out", &["t: in >"]),
        arc("rt", "r1", "")
    );
    let model = check(&pnml(&content), "--final out");
    assert_eq!((model.status, model.places, model.transitions), (Status::Ok, 2, 1));
}

#[test]
fn a_woped_subpage_replaces_its_transition() {
    let inner = nodes("in middle out", &["first: in > middle", "second: middle > out"]);
    let outer = nodes("in=1 out", &["sub: in > out"]);
    let page = format!(r#"<page id="sub"><net>{inner}</net></page>"#);
    assert_eq!(counts(&format!("{outer}{page}")), (3, 2, 3));
    assert_eq!(counts(&format!("{page}{outer}")), (3, 2, 3));
}

#[test]
fn pipe_values_are_read_and_its_capacity_of_zero_is_no_limit() {
    for (capacity, states) in [(0, 4), (2, 3)] {
        let content = format!(
            r#"<place id="in"><initialMarking><value>Default,6</value></initialMarking></place>
               <place id="out"><capacity><value>{capacity}</value></capacity></place>{}{}"#,
            nodes("", &["t: > out"]),
            arc("in", "t", "<inscription><value>Default,2</value></inscription>")
        );
        assert_eq!(counts(&content), (2, 1, states));
    }
}

#[test]
fn a_capacity_is_tested_after_firing() {
    let full =
        r#"<place id="p"><initialMarking><text>1</text></initialMarking><capacity><text>1</text></capacity></place>"#;
    assert_eq!(explore(&pnml(&(nodes("", &["t: p > p"]) + full)), "").edges, 1);
}

#[test]
fn parallel_arcs_add_up() {
    assert_eq!(counts(&nodes("p=5", &["t: p p >"])), (1, 1, 3));
}

#[test]
fn an_inhibitor_arc_blocks_from_its_weight_up() {
    for label in [r#"<type value="inhibitor"/>"#, "<arctype><text>inhibitor</text></arctype>"] {
        let content = nodes("p", &["t: > p"]) + &arc("p", "t", &(weight(3) + label));
        assert_eq!(counts(&content), (1, 1, 4));
    }
}

#[test]
fn a_reset_arc_empties_its_place() {
    let content =
        nodes("in=1 junk=7 out", &["t: in > out"]) + &arc("junk", "t", "<arctype><text>reset</text></arctype>");
    assert_eq!(verdict(&check(&pnml(&content), ""), "clean-finish"), Verdict::Holds);
}

#[test]
fn a_final_marking_is_covered_to_finish_and_equalled_to_be_clean() {
    for (tokens, finishes, clean) in [
        (1, Verdict::Holds, Verdict::Violated),
        (2, Verdict::Holds, Verdict::Holds),
        (3, Verdict::Violated, Verdict::Holds),
    ] {
        let marking = format!(
            r#"<finalmarkings><marking><place idref="out"><text>{tokens}</text></place></marking></finalmarkings>"#
        );
        let model = check(&pnml(&(nodes("in=2 out", &["t: in > out"]) + &marking)), "");
        assert_eq!((verdict(&model, "can-finish"), verdict(&model, "clean-finish")), (finishes, clean), "{tokens}");
    }
}

#[test]
fn each_net_of_a_file_is_a_model() {
    let text = format!(
        r#"<pnml><net id="a">{0}</net><module><net id="b">{0}</net></module></pnml>"#,
        nodes("p=1", &["t: p > p"])
    );
    let report = run_with_input("check - --format json", &text).report();
    assert_eq!(report.models.iter().map(|model| model.net.as_deref()).collect::<Vec<_>>(), [Some("a"), Some("b")]);
}
