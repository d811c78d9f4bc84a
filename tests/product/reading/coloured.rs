//! Symmetric nets.

use gwcheck::{Status, Verdict};

use crate::support::*;

const TABLE: &str = include_str!("philosophers.pnml");
const SEATS: &str = r#"<cyclicenumeration><feconstant id="s1" name="north"/><feconstant id="s2" name="east"/><feconstant id="s3" name="west"/></cyclicenumeration>"#;
const X: &str = r#"<variable refvariable="vx"/>"#;

fn with_guard(net: &str, transition: &str, guard: &str) -> String {
    let tag = format!(r#"<transition id="{transition}""#);
    edit(net, &format!("{tag}/>"), &format!("{tag}><condition><structure>{guard}</structure></condition></transition>"))
}

fn not_north() -> String {
    format!(r#"<inequality><subterm>{X}</subterm><subterm><useroperator declaration="s1"/></subterm></inequality>"#)
}

#[test]
fn a_trace_shows_the_colours_and_replays() {
    let model = check(TABLE, "");
    let mut steps = trace(&model, "deadlock-free");
    steps.sort_unstable();
    assert_eq!(steps, ["take_left(x=east)", "take_left(x=north)", "take_left(x=west)"]);
    assert_contains(&evidence(&model, "deadlock-free").notes.join(" "), "`hungry(north)`");
    let folder = Folder::with(&[("table.pnml", TABLE)]);
    folder.run("check table.pnml --format json --output report.json");
    assert_contains(&folder.run("replay table.pnml report.json").stdout, "take_left(x=west)");
}

#[test]
fn a_binding_that_cannot_occur_is_left_out_and_is_no_finding() {
    let model = check(&with_guard(TABLE, "take_left", &not_north()), "--check deadlock-free,no-dead-transitions,live");
    assert_eq!((model.status, model.places, model.transitions), (Status::Ok, 10, 6), "{model:#?}");
    assert!(model.diagnostics.is_empty(), "{model:#?}");
}

#[test]
fn checks_speak_of_the_coloured_nodes() {
    let model = check(
        &with_guard(TABLE, "put_back", r#"<booleanconstant value="false"/>"#),
        "--check no-dead-transitions,live,safe",
    );
    assert_eq!(evidence(&model, "no-dead-transitions").message, "`put_back` can never fire");
    assert_eq!(evidence(&model, "live").message, "`put_back` can never fire");
    assert_eq!(evidence(&model, "safe").message, "`thinking` can hold several tokens at once");
}

#[test]
fn a_formula_names_a_coloured_node_or_one_of_its_colours() {
    for (formula, expected) in [
        ("AG tokens(eating) <= 1", Verdict::Holds),
        ("AG tokens(hungry) <= 2", Verdict::Violated),
        ("AG tokens('hungry(east)') <= 1", Verdict::Holds),
        ("AG (marked(eating) -> enabled(put_back))", Verdict::Holds),
        ("EF enabled('put_back(x=west)')", Verdict::Holds),
        ("take_right before put_back", Verdict::Holds),
        ("never eating", Verdict::Violated),
        ("fires(take_left) at most 3 times", Verdict::Violated),
    ] {
        let model = run_in(&project_path(""), &["check", "-", "--format", "json", "--formula", formula], TABLE).model();
        assert_eq!(verdict(&model, "formula-1"), expected, "{formula}");
    }
}

#[test]
fn a_colour_that_nothing_takes_is_stuck_and_not_finished() {
    let one_way = TABLE
        .lines()
        .filter(|line| !["\"a7\"", "\"a8\""].iter().any(|arc| line.contains(arc)))
        .collect::<Vec<_>>()
        .join("\n");
    let (from, to) = (one_way.find(r#"<arc id="a9""#).unwrap(), one_way.find("</page>").unwrap());
    let one_way = edit(&[&one_way[..from], &one_way[to..]].concat(), r#"<transition id="put_back"/>"#, "");
    let never = with_guard(&one_way, "take_right", r#"<booleanconstant value="false"/>"#);
    assert_eq!(verdict(&check(&never, ""), "deadlock-free"), Verdict::Violated);
    assert_eq!(verdict(&check(&never, "--final hungry"), "deadlock-free"), Verdict::Holds);
}

#[test]
fn a_coloured_sink_is_one_place_whichever_colours_reach_it() {
    let seat = r#"<usersort declaration="Seat"/>"#;
    let into_sink = |tokens: &str| {
        let sink = format!("<place id='end'><type><structure>{seat}</structure></type></place>");
        let fill = arc("go", "end", &format!("<hlinscription><structure>{tokens}</structure></hlinscription>"));
        format!(
            "{}{}{sink}{fill}</page></net></pnml>",
            TABLE.split("<place ").next().unwrap(),
            nodes("in=1", &["go: in >"])
        )
    };
    assert_eq!(verdict(&check(&into_sink(X), ""), "clean-finish"), Verdict::Holds);
    assert_eq!(verdict(&check(&into_sink(X), "--final end|in"), "can-finish"), Verdict::Holds);
    assert_eq!(verdict(&check(&into_sink(&format!("<all>{seat}</all>")), ""), "clean-finish"), Verdict::Violated);
    assert_eq!(verdict(&check(&into_sink(&format!("<empty>{seat}</empty>")), ""), "can-finish"), Verdict::Violated);
}

#[test]
fn a_large_sort_costs_nothing_where_few_colours_occur() {
    let range = r#"<finiteintrange start="1" end="1000000000000"/>"#;
    let one = format!(r#"<finiteintrangeconstant value="7">{range}</finiteintrangeconstant>"#);
    let net = edit(&edit(TABLE, SEATS, range), r#"<all><usersort declaration="Seat"/></all>"#, &one);
    assert_eq!(trace(&check(&net, ""), "deadlock-free"), ["take_left(x=7)"]);
    assert_diagnostic(&check(&edit(TABLE, SEATS, range), ""), "input-limit", 11, "unfolding stops here");
}

/// One token goes from `i` to `j`, which only the guard ties to it.
fn hop(last: u64, guard: &str) -> String {
    let range = format!(r#"<finiteintrange start="1" end="{last}"/>"#);
    let label = |name: &str, term: &str| format!("<{name}><structure>{term}</structure></{name}>");
    let sort = r#"<usersort declaration="S"/>"#;
    let net = format!(
        r#"<pnml><net id="n" type="symmetricnet">{}<place id="p">{}{}</place><transition id="t">{}</transition>
        <arc source="p" target="t">{}</arc><arc source="t" target="p">{}</arc></net></pnml>"#,
        label(
            "declaration",
            &format!(
                r#"<declarations><namedsort id="S" name="S">{range}</namedsort>
                <variabledecl id="i" name="i">{sort}</variabledecl><variabledecl id="j" name="j">{sort}</variabledecl></declarations>"#
            )
        ),
        label("type", sort),
        label("hlinitialMarking", "$1"),
        label("condition", guard),
        label("hlinscription", "$i"),
        label("hlinscription", "$j"),
    );
    let constant = |value| format!(r#"<finiteintrangeconstant value="{value}">{range}</finiteintrangeconstant>"#);
    let net = net.replace("$1", &constant(1)).replace("$5", &constant(5));
    net.replace("$i", r#"<variable refvariable="i"/>"#).replace("$j", r#"<variable refvariable="j"/>"#)
}

#[test]
fn a_guard_picks_its_colours_from_a_large_sort_without_trying_all() {
    const TRILLION: u64 = 1_000_000_000_000;
    let apply = |operator: &str, terms: &[&str]| {
        let terms = String::from_iter(terms.iter().map(|term| format!("<subterm>{term}</subterm>")));
        format!("<{operator}>{terms}</{operator}>")
    };
    let equal = |left: &str, right: &str| apply("equality", &[left, right]);
    for (last, guard, places, transitions) in [
        (TRILLION, equal("$j", "$i"), 1, 1),
        (TRILLION, apply("lessthan", &["$j", "$5"]), 4, 16),
        (TRILLION, apply("or", &[&equal("$j", "$1"), &equal("$5", "$j")]), 2, 4),
        (10_000, equal("$j", &apply("successor", &["$i"])), 10_000, 10_000),
        (10_000, equal(&apply("predecessor", &["$j"]), "$i"), 10_000, 10_000),
    ] {
        let model = check(&hop(last, &guard), "--check deadlock-free");
        assert_eq!((model.status, model.places, model.transitions), (Status::Ok, places, transitions), "{guard}");
    }
}

#[test]
fn what_is_beyond_symmetric_nets_or_wrong_is_refused_by_name() {
    let guarded = |guard: &str| with_guard(TABLE, "take_left", guard);
    for (net, code, line, words) in [
        (edit(TABLE, SEATS, "<string/>"), "coloured-net", 6, "`string` is not a sort"),
        (guarded("<stringlength/>"), "coloured-net", 21, "`stringlength` is not an operator"),
        (guarded(X), "bad-colour", 21, "of sort `Seat`, where `bool` is needed"),
        (guarded("<not/>"), "bad-colour", 21, "needs 1 subterm"),
        (guarded(r#"<variable refvariable="vy"/>"#), "dangling-reference", 21, "does not declare `vy`"),
        (edit(TABLE, SEATS, r#"<usersort declaration="Seat"/>"#), "input-limit", 6, "refer to themselves"),
        (
            edit(
                TABLE,
                r#"<structure><usersort declaration="Seat"/></structure></type>
        <hlinitialMarking><text>"#,
                "</type>\n<hlinitialMarking><text>",
            ),
            "coloured-net",
            12,
            "only a `text`",
        ),
        (edit(TABLE, r#"<arc id="a1""#, r#"<arc type="inhibitor" id="a1""#), "unsupported", 24, "`type`"),
    ] {
        assert_diagnostic(&check(&net, ""), code, line, words);
    }
    assert_contains(&diagnostic(&check(TABLE, "--cases 2"), "unsupported").message, "coloured net");
}

#[test]
fn the_contest_counts_the_tokens_of_all_colours() {
    let bound = "<property-set><property><id>f</id><formula><place-bound><place>hungry</place></place-bound></formula></property></property-set>";
    let folder = Folder::with(&[("model.pnml", TABLE), ("UpperBounds.xml", bound)]);
    assert_contains(&folder.run("mcc . UpperBounds").stdout, "FORMULA f 3 ");
    assert_contains(&folder.run("mcc . OneSafe").stdout, "OneSafe FALSE");
}
