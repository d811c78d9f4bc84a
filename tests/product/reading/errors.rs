//! Bad input gets a code, a line and a cause, and no verdicts.

use gwcheck::{ModelReport, Status};

use crate::support::*;

#[track_caller]
fn assert_error(model: &ModelReport, code: &str, line: usize, words: &str) {
    assert_eq!((model.status, model.checks.len()), (Status::Error, 0), "{model:#?}");
    assert_diagnostic(model, code, line, words);
}

#[test]
fn mistakes_in_places_and_properties_are_located() {
    for (line, code, words) in [
        ("<place ID=spare/>", "bad-xml", "not well-formed"),
        (r#"<place ID="end"/>"#, "duplicate-id", "the first is on line 1"),
        (r#"<plcae ID="p"/>"#, "unknown-element", "did you mean `place`?"),
        (r#"<place id="p"/>"#, "missing-attribute", "did you mean `ID`"),
        (r#"<place ID="p" capacity="-1"/>"#, "bad-number", "not `-1`"),
        (r#"<place ID="p" capacity="0"><token/></place>"#, "over-capacity", "capacity is 0"),
        (r#"<place ID="p"><token><control>yes</control></token></place>"#, "bad-token", "`true`"),
        (r#"<property name="check.finel">end</property>"#, "unknown-property", "did you mean `final`?"),
        (r#"<property name="check.tokens">1</property>"#, "unknown-property", "belongs on a place"),
        (r#"<property name="check.final">ned</property>"#, "unknown-place", "did you mean `end`?"),
        (r#"<property name="check.final"/>"#, "bad-setting", "lists nothing"),
    ] {
        assert_error(&check(&workflow(line, ""), ""), code, 2, words);
    }
}

#[test]
fn mistakes_in_transitions_are_located() {
    for (line, code, words) in [
        (r#"<readPlace placeID="strat"/>"#, "unknown-place", "did you mean `start`?"),
        (r#"</transition><transition ID="go">"#, "duplicate-id", "the first is on line 3"),
        ("<condition>$amount ==</condition>", "bad-xpath", "is not XPath"),
        ("<condition>contians($amount, 'a')</condition>", "bad-xpath", "did you mean `contains`?"),
        ("<condition>$amuont = 1</condition>", "unbound-variable", "did you mean `amount`?"),
        (r#"<property name="check.result.price">1</property>"#, "unknown-result", "no result `price`"),
    ] {
        assert_error(&check(&workflow("", line), ""), code, 4, words);
    }
}

#[test]
fn mistakes_in_pnml_are_located() {
    for (line, code, words) in [
        (arc("sorce", "t", ""), "dangling-reference", "did you mean `source`?"),
        (arc("source", "source", ""), "bad-arc", "a place and a transition"),
        (arc("source", "t", r#"<type value="transfer"/>"#), "unsupported", "`transfer`"),
        (nodes("t", &[]), "duplicate-id", "`t`"),
        (nodes("p=1.5", &[]), "bad-number", "`1.5`"),
        (r#"<referencePlace id="a" ref="b"/><referencePlace id="b" ref="a"/>"#.into(), "bad-reference", "cycle"),
        (r#"<referencePlace id="a" ref="t"/>"#.into(), "bad-reference", "must lead to a place"),
        (r#"<place id="p"><hlinitialMarking/></place>"#.into(), "coloured-net", "hlinitialMarking"),
        (nodes("p=red,1,blue,2", &[]), "coloured-net", "several colours"),
    ] {
        assert_error(&check(&pnml(&format!("{}\n{line}", nodes("source=1", &["t: >"]))), ""), code, 3, words);
    }
}

#[test]
fn mistakes_in_settings_are_located_in_the_settings_file() {
    let folder = Folder::with(&[("render.gwdl", &project_file("models/render.gwdl"))]);
    for (settings, code, words) in [
        ("\n[workflow", "bad-toml", "not TOML"),
        ("\n[workflwo]", "unknown-property", "did you mean `workflow`?"),
        ("\n[place.scnee]", "unknown-place", "did you mean `scene`?"),
        ("\n[transition.plna]", "unknown-transition", "did you mean `plan`?"),
        ("[transition.plan.result]\ncuont = 1", "unknown-result", "did you mean `count`?"),
        ("[transition.plan.result]\ncount = '4..1'", "bad-setting", "write `1..4`"),
        ("[transition.plan.result]\ncount = 'many'", "bad-setting", "single quotes"),
        ("[transition.plan.result]\ncount = '1.2.3'", "bad-xpath", "write `'1.2.3'`"),
        ("[transition.plan.result]\ncount = ''", "bad-setting", "blank"),
    ] {
        folder.write("render.check.toml", settings);
        let model = folder.check("render.gwdl").model();
        assert_error(&model, code, 2, words);
        assert_eq!(model.diagnostics[0].location.as_ref().unwrap().file, "render.check.toml");
    }
}

#[test]
fn a_file_of_the_wrong_format_is_an_error_and_not_a_verdict() {
    for (text, code, words) in [
        ("<definitions/>", "unknown-format", "`definitions`"),
        (r#"<workflow xmlns="urn:other"/>"#, "unknown-format", "urn:other"),
        (r#"{"places": []}"#, "bad-xml", "XML begins with `<`"),
        ("", "bad-xml", "not well-formed"),
        ("<pnml/>", "no-model", "no `net`"),
        (r#"<pnml><net><page><net type="symmetricnet"/></page></net></pnml>"#, "coloured-net", "symmetricnet"),
    ] {
        assert_error(&check(text, ""), code, 1, words);
    }
}

#[test]
fn files_that_cannot_be_read_or_decoded_are_errors() {
    let folder = Folder::with(&[("good.gwdl", &workflow("", ""))]);
    folder.write("latin.gwdl", b"<workflow ID=\"caf\xe9\"/>");
    assert_error(&folder.check("latin.gwdl").model(), "bad-encoding", 1, "UTF-8");
    for arguments in ["absent", "good.gwdl --settings absent"] {
        assert_contains(&diagnostic(&folder.check(arguments).model(), "unreadable").message, "absent");
    }
}

#[test]
fn a_dollar_on_an_incoming_arc_is_pointed_out_at_the_arc() {
    let model = check(&edit(&workflow("", "<condition>$amount = 1</condition>"), r#""amount""#, r#""$amount""#), "");
    assert_eq!(model.diagnostics[0].location.as_ref().unwrap().line, 3, "{:#?}", model.diagnostics);
}

#[test]
fn content_that_could_change_the_net_is_refused_by_name() {
    for (line, code, words) in [
        (r#"<place ID="p" tokens="3"/>"#, "unknown-attribute", "`tokens`"),
        (r#"<place ID="p"><token count="3"/></place>"#, "unknown-attribute", "`count`"),
        (r#"<place ID="p">3</place>"#, "unknown-element", "the text `3`"),
        (r#"<place ID="p"><tokenClass><token/></tokenClass></place>"#, "unknown-element", "`token`"),
        (r#"<place ID="p"><token><order xmlns="urn:o"/></token></place>"#, "bad-token", "`data`"),
        (r#"<place ID="p"><token>1<data/></token></place>"#, "bad-token", "`data`"),
        (r#"<place xmlns="urn:other" ID="p"/>"#, "unknown-element", "urn:other"),
        (r#"<e:group xmlns:e="urn:e"><place ID="p"/></e:group>"#, "unknown-element", "out of `group`"),
        (r#"<property name="faultManagementPolicy" value="x"/>"#, "unknown-attribute", "`value`"),
    ] {
        assert_error(&check(&workflow(line, ""), ""), code, 2, words);
    }
    let class = r#"<oc:operationClass xmlns:oc="http://www.gridworkflow.org/gworkflowdl/operationclass"/>"#;
    for (line, code, words) in [
        (r#"<readPlace placeID="start" weight="2"/>"#, "unknown-attribute", "`weight`"),
        (r#"<condition test="1 = 2"/>"#, "unknown-attribute", "as the element's text"),
        (r#"<condition><e:false xmlns:e="urn:e"/></condition>"#, "unknown-element", "`false`"),
        ("$amount = 1", "unknown-element", "the text `$amount = 1`"),
        ("<operation/><operation/>", "unknown-element", "second `operation`"),
        ("<operation><a><condition>1 = 2</condition></a></operation>", "unknown-element", "`condition`"),
        (class, "unknown-element", "inside an `operation`"),
    ] {
        assert_error(&check(&workflow("", line), ""), code, 4, words);
    }
}

#[test]
fn names_layout_and_the_notes_of_other_tools_are_passed_over() {
    let notes = r#"<e:layout xmlns:e="urn:e"><e:place ID="start" e:x="1">text</e:place></e:layout>"#;
    let model = edit(&workflow(notes, notes), r#"ID="end""#, r#"ID="end" label="End" xmlns:e="urn:e" e:weight="2""#);
    let model = check(&model, "--strict");
    assert_eq!(model.status, Status::Ok, "{model:#?}");
}
