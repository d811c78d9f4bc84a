//! Findings name the real cause, and a fix that works.

use gwcheck::{Evidence, Status, Verdict};

use crate::support::*;

const NEEDS_FIVE: &str = r#"<workflow xmlns="http://www.gridworkflow.org/gworkflowdl">
<place ID="size"><property name="check.input">4; 5</property></place><place ID="end"/>
<transition ID="go"><inputPlace placeID="size" edgeExpression="n"/><outputPlace placeID="end"/>
<condition>$n &gt;= 5</condition></transition></workflow>"#;

/// Three jobs share two seats. `report` waits until all three are counted.
fn seats(returned: &str, wanted: u32) -> String {
    format!(
        r#"<workflow xmlns="http://www.gridworkflow.org/gworkflowdl"><property name="check.final">end</property>
<place ID="jobs">{TOKEN}{TOKEN}{TOKEN}</place><place ID="seats">{TOKEN}{TOKEN}</place><place ID="open">{TOKEN}</place>
<place ID="tally"><property name="check.tokens">0</property></place><place ID="done"/><place ID="end"/>
<transition ID="report"><inputPlace placeID="open"/><inputPlace placeID="tally" edgeExpression="n"/>
<outputPlace placeID="end"/><condition>$n = {wanted}</condition></transition>
<transition ID="work"><inputPlace placeID="jobs"/><inputPlace placeID="seats"/><outputPlace placeID="done"/></transition>
<transition ID="count"><inputPlace placeID="done"/><inputPlace placeID="tally" edgeExpression="n"/>
<outputPlace placeID="tally" edgeExpression="$n + 1"/>{returned}</transition></workflow>"#
    )
}

fn deadlock(model: &str, flags: &str) -> Evidence {
    evidence(&check(model, flags), "deadlock-free").clone()
}

fn help(evidence: &Evidence) -> &str {
    evidence.help.as_deref().unwrap()
}

#[test]
fn it_says_for_which_input_no_run_finishes() {
    assert_eq!(evidence(&check(NEEDS_FIVE, ""), "can-finish").message, "given size = 4, no run ever finishes");
    let spin = r#"<transition ID="spin"><readPlace placeID="size"/></transition></workflow>"#;
    let looping = check(&edit(NEEDS_FIVE, "</workflow>", spin), "");
    assert_contains(&evidence(&looping, "can-finish").message, "given size = 4, no run ever finishes: it goes round");
    let fixed = edit(&edit(NEEDS_FIVE, "4; 5", "4"), "check.input", "check.tokens");
    assert_eq!(evidence(&check(&fixed, ""), "can-finish").message, "no run ever finishes");
}

#[test]
fn a_net_without_a_token_is_told_the_setting_that_gives_it_one() {
    let model = net("end in.box", &["go: in.box > end"]);
    let found = deadlock(&model, "");
    assert_contains(&found.message, "the net has no token");
    assert_contains(help(&found), r#"`tokens = 1` under `[place."in.box"]`"#);
    let folder = Folder::with(&[("a.pnml", &model), ("a.check.toml", "[place.\"in.box\"]\ntokens = 1")]);
    assert_eq!(folder.check("a.pnml").model().status, Status::Ok);
}

#[test]
fn a_cycle_without_a_token_or_with_one_in_the_wrong_place_cannot_start() {
    assert_contains(help(&deadlock(&net("a b", &["go: a > b", "back: b > a"]), "")), "a place such as `a`");
    let found = deadlock(&net("a b spare=1", &["go: a > b"]), "");
    assert_eq!(found.message, "no transition has its tokens, so nothing can start");
    assert_contains(help(&found), "[place.a]");
}

#[test]
fn a_net_that_ends_empty_is_told_how_to_say_so() {
    let model = net("a=1 b", &["go: a > b", "leave: b >"]);
    assert_contains(help(&deadlock(&model, "")), "`--final no-token-left`");
    assert_eq!(verdict(&check(&model, "--final no-token-left"), "can-finish"), Verdict::Holds);
    let folder = Folder::with(&[("a.pnml", &model), ("a.check.toml", "[workflow]\nfinal = \"no-token-left\"")]);
    assert_eq!(folder.check("a.pnml").model().status, Status::Ok);
    let converted = folder.run("convert a.pnml --to gwdl").stdout;
    assert_contains(&converted, "no-token-left");
    assert_eq!(check(&converted, "").status, Status::Ok);
}

#[test]
fn no_token_left_is_violated_by_a_token_that_stays() {
    let model = workflow(r#"<property name="check.final">no-token-left</property>"#, "");
    assert_contains(&deadlock(&model, "").message, "a token stays on `end`");
}

#[test]
fn no_token_left_stands_alone_and_gives_way_to_a_place_of_that_name() {
    let model = net("a=1 no-token-left", &["go: a > no-token-left"]);
    assert_eq!(check(&model, "--final no-token-left").status, Status::Ok);
    let mixed = check(&net("a=1 b", &["go: a > b"]), "--final b,no-token-left");
    assert_contains(&diagnostic(&mixed, "bad-setting").message, "one of several");
}

#[test]
fn a_resource_that_has_run_out_is_blamed_before_the_condition_that_waits_for_the_work() {
    let found = deadlock(&seats("", 3), "");
    assert_eq!(found.message, "`work` waits for ever for a token on `seats`, whose 2 tokens are all gone");
    assert_contains(&found.labels[1].message, "`report` needs this");
    assert_eq!(check(&seats(r#"<outputPlace placeID="seats"/>"#, 3), "").status, Status::Ok);
}

#[test]
fn a_condition_is_still_blamed_if_no_other_wait_accounts_for_it() {
    let all_done = seats(r#"<outputPlace placeID="seats"/>"#, 4);
    assert_eq!(deadlock(&all_done, "").message, "no condition accepts tally = 3");
    let seat_after_report = edit(&seats("", 3), "<condition>", r#"<outputPlace placeID="seats"/><condition>"#);
    assert_eq!(deadlock(&seat_after_report, "").message, "no condition accepts tally = 2");
    let never_counted = edit(&seats("", 3), r#"<outputPlace placeID="done"/>"#, "");
    assert_eq!(deadlock(&never_counted, "").message, "no condition accepts tally = 0");
}

#[test]
fn the_warning_that_explains_a_false_condition_is_shown_at_that_condition() {
    let model = workflow("", "<condition>$amount = true</condition>");
    let label = &deadlock(&model, "").labels[0].message;
    assert_contains(label, "it is false for $amount = true (warning: `true` without quotes");
    assert_contains(label, "write `'true'`");
    let page = run_with_input("check - --format html", &model).stdout;
    assert!(page.split("data-film=").nth(1).unwrap().lines().next().unwrap().contains("without quotes"));
}

#[test]
fn a_warning_about_another_condition_on_the_line_is_not_repeated() {
    let model = workflow("", "<condition>$amount = 'no'</condition><condition>$amount = true</condition>");
    assert!(deadlock(&model, "").labels[0].message.ends_with("it is false for $amount = true"));
}
