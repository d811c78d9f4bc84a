//! What is stated about a value takes effect, or is refused. It is never dropped or misread.

use gwcheck::{ModelReport, Status, Verdict};

use crate::support::*;

fn with_settings(name: &str, model: &str, settings: &str, flags: &str) -> ModelReport {
    Folder::with(&[(name, model), ("m.check.toml", settings)]).check(&format!("{name} {flags}")).model()
}

/// `ask` writes `value` to `answer`, and there is a branch for each condition on `$x`.
fn branches(class: &str, limit: &str, value: &str, conditions: &[&str]) -> String {
    let branch = |(id, condition)| {
        format!(
            r#"<transition ID="b{id}"><inputPlace placeID="answer" edgeExpression="x"/>
               <readPlace placeID="limit" edgeExpression="limit"/><outputPlace placeID="end"/>
               <condition>{condition}</condition></transition>"#
        )
    };
    format!(
        r#"<workflow><place ID="start">{TOKEN}</place><place ID="end"/>
           <place ID="answer"><tokenClass type="{class}"/></place>
           <place ID="limit"><token><data>{limit}</data></token></place>
           <transition ID="ask"><inputPlace placeID="start"/>
           <outputPlace placeID="answer" edgeExpression="{value}"/>{OPERATION}</transition>{}</workflow>"#,
        conditions.iter().enumerate().map(branch).collect::<String>()
    )
}

#[test]
fn every_stated_value_of_an_input_is_tried() {
    let model = edit(&workflow("", "<condition>$amount * 2 != 30</condition>"), TOKEN, "");
    assert_eq!(with_settings("m.gwdl", &model, "place.start.input = '1..14'", "").status, Status::Ok);
    let report = with_settings("m.gwdl", &model, "place.start.input = '1..20'", "");
    assert_eq!(evidence(&report, "deadlock-free").inputs["start"], ["15"]);
}

#[test]
fn a_number_of_tokens_on_a_pnml_place_is_a_count() {
    let safety = |tokens| {
        with_settings("m.pnml", &net("a b", &["t: a > b"]), &format!("place.a.tokens = {tokens}"), "--check safe")
    };
    assert_eq!([1, 3].map(|tokens| verdict(&safety(tokens), "safe")), [Verdict::Holds, Verdict::Violated]);
    assert_eq!(safety(0).states, 1);
}

#[test]
fn a_callers_value_replaces_a_sample_in_the_child() {
    let child = edit(&workflow("", "<condition>$amount &lt; 10</condition>"), TOKEN, "<token><data>5</data></token>");
    let call =
        r#"<operation><operationCandidate type="workflow" operationName="child.gwdl" selected="true"/></operation>"#;
    let parent = edit(&workflow("", call), r#"edgeExpression="amount""#, r#"edgeExpression="start""#);
    let report = Folder::with(&[("parent.gwdl", &parent), ("child.gwdl", &child)]).check("parent.gwdl").report();
    assert_eq!(report.models.iter().map(|model| model.status).collect::<Vec<_>>(), [Status::Ok, Status::Violated]);
}

#[test]
fn equality_with_a_token_is_equality_of_text() {
    let status =
        |limit| check(&branches("xsd:int", limit, "r", &["$x &lt; $limit", "$x = $limit", "$x > $limit"]), "").status;
    assert_eq!(["100", "100.0"].map(status), [Status::Ok, Status::Violated]);
}

#[test]
fn a_part_of_a_result_takes_the_type_of_its_place() {
    let status = |class| check(&branches(class, "0", "$r/count", &["$x &lt;= 0", "$x >= 1"]), "").status;
    assert_eq!(["xsd:integer", "xsd:double"].map(status), [Status::Ok, Status::Violated]);
}

#[test]
fn a_misplaced_or_repeated_part_is_an_error() {
    let after = r#"<property name="check.after">PT1S</property>"#;
    let cases = [
        (format!(r#"<readPlace placeID="start">{after}</readPlace>"#), "unknown-property", "no meaning here"),
        (format!("<operation>{after}</operation>"), "unknown-property", "no meaning here"),
        ("<operation><condition>1 = 2</condition></operation>".into(), "unknown-element", "no meaning here"),
        (after.repeat(2), "bad-setting", "twice"),
    ];
    for (inside, code, words) in cases {
        assert_diagnostic(&check(&workflow("", &inside), ""), code, 4, words);
    }
}

#[test]
fn replay_uses_the_values_of_events_and_invents_none() {
    let plain = branches("", "0", "amount", &["$x &lt; 100", "$x >= 100"]);
    let event = r#"<property name="check.event">reply</property>"#;
    let play = |model: String, name: &str| {
        let reply =
            format!(r#"<event type="NamedExternalEvent" name="reply"><param name="{name}">500</param></event>"#);
        let end = if model.contains(OPERATION) { r#"<event type="TerminateEvent" name="ask"/>"# } else { "" };
        Folder::with(&[("m.gwdl", &model), ("e.xml", &format!("<e>{reply}{end}</e>"))])
            .run("replay m.gwdl e.xml")
            .stdout
    };
    assert_contains(&play(edit(&plain, OPERATION, event), "amount"), "b1 fires");
    assert_contains(&play(edit(&plain, OPERATION, &format!("{event}{OPERATION}")), "amount"), "b1 fires");
    assert_contains(&play(edit(&plain, OPERATION, event), "amout"), "has a result `amout`");
    let folder = Folder::with(&[("m.gwdl", &plain), ("e.xml", r#"<event type="TerminateEvent" name="ask"/>"#)]);
    assert_contains(&folder.run("replay m.gwdl e.xml").stdout, "the trace does not give it");
}

#[test]
fn convert_warns_where_verdicts_may_change() {
    assert_contains(&run("convert models/claim.pnml --to gwdl").stderr, "lossy-conversion");
}

#[test]
fn a_parameter_with_two_receivers_is_warned_of() {
    let receive = r#"<property name="check.event">reply</property><outputPlace placeID="end" edgeExpression="ok"/>"#;
    let other = format!(r#"<transition ID="other"><inputPlace placeID="start"/>{receive}</transition>"#);
    assert_diagnostic(&check(&workflow(&other, receive), ""), "shared-parameter", 4, "for each by itself");
}
