//! The limits on drawings, and what the page says when it leaves one out.

use crate::support::*;

/// Each step also reads every one of the `settings`, which have a token.
fn chain(steps: usize, settings: &[&str]) -> String {
    let mut places: Vec<_> = (1..=steps).map(|step| format!("p{step}")).collect();
    places.extend(["p0"].iter().chain(settings).map(|place| format!("{place}=1")));
    let transitions: Vec<_> = (0..steps).map(|step| format!("t{step}: p{step} > p{}", step + 1)).collect();
    let mut content = nodes(&places.join(" "), &Vec::from_iter(transitions.iter().map(String::as_str)));
    for step in 0..steps {
        content.extend(settings.iter().map(|place| arc(place, &format!("t{step}"), r#"<type value="read"/>"#)));
    }
    pnml(&content)
}

fn page(model: &str, flags: &str) -> String {
    run_with_input(&format!("check - --format html {flags}"), model).stdout
}

#[test]
fn a_long_chain_that_reads_three_places_has_a_small_drawing() {
    let svg = run_with_input("convert - --to svg", &chain(495, &["a", "b", "c"])).stdout;
    assert_eq!(svg.matches(r#"<path class="link"#).count(), 495 * 5);
    assert!(svg.len() < 1 << 20, "{} bytes", svg.len());
}

#[test]
fn the_page_says_which_limit_a_net_is_over() {
    assert_contains(&page(&chain(500, &[]), ""), "The net is not drawn: it has 1,001 nodes, and the limit is 1,000.");
    let dense = page(&chain(420, &["a", "b", "c", "d"]), "");
    assert_contains(&dense, "that matter are drawn: it has 2,520 arcs, and the limit is 2,500.");
    assert!(!page(&chain(3, &[]), "").contains("not drawn"));
}

#[test]
fn a_net_over_the_limit_is_drawn_where_it_goes_wrong() {
    let page = page(&edit(&chain(600, &[]), r#"<arc source="t500" target="p501"></arc>"#, ""), "--check deadlock-free");
    assert_contains(&page, "Only the parts of the net that matter are drawn: it has 1,201 nodes");
    assert!(page.contains(">t500</tspan>") && !page.contains(">t400</tspan>"));
}

#[test]
fn the_page_says_why_a_trace_is_not_played() {
    let draining = |tokens| net(&format!("a={tokens} b"), &["go: a >"]);
    let long = page(&draining(100_001), "--final b --check deadlock-free");
    assert_contains(&long, "This run is not played on the net: it has 100,001 steps, which would take too long");
    assert!(!page(&draining(2001), "--final b").contains("not played"));
    let formulas: String = (0..20).map(|index| format!("f{index} = \"AG tokens(a) > 0\"\n")).collect();
    let folder = Folder::with(&[("a.pnml", &draining(2000)), ("a.check.toml", &format!("[formulas]\n{formulas}"))]);
    let many = folder.run("check a.pnml --format html").stdout;
    assert_contains(&many, "too long to play them all");
    assert_contains(&many, "data-film=");
}

#[test]
fn a_batch_draws_its_worst_models_until_the_page_is_full() {
    let folder = Folder::with(&[("z.pnml", &edit(&chain(490, &[]), "<text>1<", "<text>0<"))]);
    for index in 0..103 {
        folder.write(&format!("{index}.pnml"), chain(490, &[]));
    }
    let page = folder.run("check . --format html --check deadlock-free").stdout;
    let (drawn, left_out) =
        (page.matches(r#"class="stage""#).count(), page.matches("no room for more drawings").count());
    assert_eq!((drawn, left_out), (200_000 / (981 + 980), 3));
    assert_contains(page.split("<template data-model").last().unwrap(), r#"class="net""#);
}

#[test]
fn a_large_batch_says_why_its_sound_models_are_not_drawn() {
    let folder = Folder::with(&[]);
    for index in 0..201 {
        folder.write(&format!("{index}.pnml"), chain(1, &[]));
    }
    assert_eq!(folder.run("check . --format html").stdout.matches("a large batch draws only").count(), 201);
}

#[test]
fn a_damaged_picture_in_a_shard_costs_only_its_drawing() {
    let folder = Folder::with(&[("a.pnml", &chain(1, &[]))]);
    let mut shard: serde_json::Value = serde_json::from_str(&folder.check("a.pnml --shard 1/1").stdout).unwrap();
    let link = &mut shard["models"][0]["picture"]["links"][0];
    link["to"] = link["from"].clone();
    folder.write("shard.json", shard.to_string());
    let merged = folder.run("merge shard.json --format html");
    assert_eq!(merged.code, 0);
    assert_contains(&merged.stdout, "The net is not drawn: its picture in the merged report is damaged.");
}
