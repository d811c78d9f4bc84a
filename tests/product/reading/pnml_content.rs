//! All content of a PNML file is read, known to be harmless, warned of, or refused.

use fastrand::Rng;
use gwcheck::{ModelReport, Severity, Status, Verdict};

use crate::support::*;

/// `in` → `t` → `out`, with more on line 3.
fn with(more: &str) -> String {
    pnml(&format!("{}\n{more}", nodes("in=1 out", &["t: in > out"])))
}

fn place(inside: &str) -> String {
    format!(r#"<place id="p">{inside}</place>"#)
}

fn codes(model: &ModelReport) -> Vec<&str> {
    model.diagnostics.iter().filter(|found| found.severity != Severity::Note).map(|found| &*found.code).collect()
}

#[test]
fn every_way_to_write_a_marking_gives_its_number() {
    for marking in [
        "<initialMarking>3</initialMarking>",
        r#"<initialMarking tokens="3"/>"#,
        r#"<initialMarking value="3"><text>3</text></initialMarking>"#,
        "<initialMarking><token><value>3</value></token></initialMarking>",
        "<initialMarking><text>[]; []; []</text><graphics><offset x='1' y='1'/></graphics></initialMarking>",
        "<initialMarking><text/><value>Default,3</value></initialMarking>",
    ] {
        let model = explore(&pnml(&(place(marking) + &nodes("", &["t: p >"]))), "");
        assert_eq!((model.states, codes(&model)), (4, vec![]), "{marking}");
    }
}

#[test]
fn every_way_to_write_a_plain_arc_moves_its_tokens() {
    for arcs in [
        arc("a", "t", "<type><text>ordinary</text></type><inscription><text>[];[]</text></inscription>"),
        r#"<arc source="a" target="t" type="transport" inscription="[0,inf):1" weight="2"/>"#.into(),
        r#"<inputArc source="a" target="t" inscription="1" weight="2"/>"#.into(),
        r#"<transportArc source="a" transition="t" target="b" inscription="[0, inf)" weight="2"/>"#.into(),
    ] {
        let model = explore(&pnml(&(nodes("a=4 b", &["t: > b"]) + &arcs)), "");
        assert_eq!((model.states, codes(&model)), (3, vec![]), "{arcs}");
    }
}

#[test]
fn a_final_marking_on_the_places_tells_the_good_end_from_the_bad() {
    for label in ["<finalMarking><text>1</text></finalMarking>", r#"<finalMarking tokens="1"/>"#] {
        for (target, expected) in [("p", Verdict::Holds), ("lost", Verdict::Violated)] {
            let content = place(label) + &nodes("in=1 lost", &["good: in > p", &format!("other: in > {target}")]);
            assert_eq!(verdict(&check(&pnml(&content), ""), "deadlock-free"), expected, "{label}");
        }
    }
}

#[test]
fn what_could_change_the_net_is_refused_by_name_at_its_line() {
    let marking = |inside: &str| place(&format!("<initialMarking>{inside}</initialMarking>"));
    let finals = |inside: &str| format!("<finalmarkings><marking>{inside}</marking></finalmarkings>");
    let tool = |inside: &str| format!(r#"<toolspecific tool="Other" version="1">{inside}</toolspecific>"#);
    for (more, code, words) in [
        (arc("in", "t", "<inscription><inhibitor/></inscription>"), "unsupported", "`inhibitor` in `inscription`"),
        (arc("in", "t", "<inscription><text>1</text><colors/></inscription>"), "coloured-net", "`colors`"),
        (arc("in", "t", &(weight(1) + &weight(2))), "unsupported", "a second `inscription`"),
        (arc("in", "t", "2"), "unsupported", "the text `2` in `arc`"),
        (
            arc("in", "t", r#"<type value="normal"/><arctype>reset</arctype>"#),
            "unsupported",
            "both `normal` and `reset`",
        ),
        (arc("in", "t", &tool(r#"<edge class="Inhibitor Edge"/>"#)), "unsupported", "`edge`"),
        (r#"<arc source="in" target="t" multiplicity="2"/>"#.into(), "unsupported", "`multiplicity` on `arc`"),
        (r#"<arc source="in" target="t" xmlns:x="urn:x" x:weight="2"/>"#.into(), "unsupported", "`weight` of urn:x"),
        (r#"<edge source="in" target="t"/>"#.into(), "unsupported", "`edge` in `net`"),
        (marking("<multiset/>"), "coloured-net", "`multiset`"),
        (marking("<token/>"), "unsupported", "`token`"),
        (marking("<text>1</text><text>1</text>"), "unsupported", "a second `text`"),
        (marking("2<text>1</text>"), "unsupported", "both `2` and `1`"),
        (marking(r#"<text xmlns="urn:x">1</text>"#), "unsupported", "`text` of urn:x"),
        (place(&"<initialMarking>1</initialMarking>".repeat(2)), "unsupported", "a second `initialMarking`"),
        (place("<initialmarking>1</initialmarking>"), "unsupported", "`initialmarking` in `place`"),
        (place("<type><text>store</text></type>"), "unsupported", "`type` in `place`"),
        (place("<finalMarking/>"), "bad-number", "no number"),
        (place(&tool("<capacity>1</capacity>")), "unsupported", "`capacity`"),
        (r#"<referencePlace id="r" ref="out" initialMarking="1"/>"#.into(), "unsupported", "another marking"),
        (r#"<transition id="u"><uplink/></transition>"#.into(), "unsupported", "`uplink`"),
        (r#"<page id="more" copies="2"/>"#.into(), "unsupported", "`copies`"),
        (format!(r#"<page id="t"><net>{}</net></page>"#, nodes("in=2 out", &[])), "unsupported", "another marking"),
        (finals(r#"<place idref="out"/><place idref="out"/>"#), "unsupported", "twice"),
        (finals(r#"<token place="out"/>"#), "unsupported", "`token` in `marking`"),
        (finals(r#"<place idref="out"/>"#) + &place("<finalMarking>1</finalMarking>"), "unsupported", "none of those"),
    ] {
        let model = check(&with(&more), "");
        assert_eq!(model.status, Status::Error, "{more}");
        assert_diagnostic(&model, code, 3, words);
    }
}

#[test]
fn an_arc_that_a_subpage_cannot_stand_for_is_refused() {
    let page = format!(r#"<page id="t"><net>{}</net></page>"#, nodes("in", &["u: in >"]));
    assert_diagnostic(&check(&with(&page), ""), "unsupported", 2, "repeat its place on the subpage");
}

#[test]
fn what_only_another_tool_acts_on_is_warned_of() {
    let transition = |rest: &str| format!(r#"<transition id="u" {rest}</transition>"#);
    for (more, words) in [
        (r#"<place id="p" invariant="&lt;= 5"/>"#.into(), "times"),
        (r#"<arc source="in" target="t" inscription="[2,5]"/>"#.into(), "times"),
        (transition(r#"urgent="true">"#), "times"),
        (transition(r#"distribution="constant" value="1.0">"#), "times"),
        (transition(r#"xmlns:x="urn:x" x:owner="me">"#), "`owner` of urn:x"),
        (transition(r#"player="1">"#), "players"),
        (transition(r#"priority="2">"#), "priorities"),
        (transition(r#"><toolspecific tool="WoPeD"><time>5</time></toolspecific>"#), "times"),
        (transition(r#"><toolspecific tool="WoPeD"><cancels/></toolspecific>"#), "`cancels`"),
        (arc("in", "t", r#"<toolspecific tool="Other"><weight>2</weight></toolspecific>"#), "`weight`"),
        (r#"<finalmarkings><marking/><marking><place idref="out"/></marking></finalmarkings>"#.into(), "empty"),
    ] {
        assert_diagnostic(&check(&with(&more), ""), "ignored-extension", 3, words);
    }
}

#[test]
fn graphics_names_and_harmless_tool_data_pass_a_strict_check() {
    let more = r#"<name><text>Claims</text></name><labels x="1" y="2"><text>A note</text></labels>
        <toolspecific tool="WoPeD" version="1.0"><bounds><position x="1" y="1"/></bounds></toolspecific>
        <transition id="u" priority="0" urgent="false" positionX="3"><rate><value>2.0</value></rate>
          <toolspecific tool="ProM" version="6.4" activity="u" localNodeID="1"/></transition>
        <arc source="in" target="u"><arcpath x="1" y="1"/><tagged><value>false</value></tagged></arc>
        <arc source="u" target="out"><graphics><line shape="curve"/></graphics></arc>"#;
    assert_eq!(check(&with(more), "--strict").status, Status::Ok);
}

#[test]
fn nets_that_share_nodes_are_one_model() {
    let text = format!(
        r#"<pnml><constant name="N" value="2"/><shared-place name="wire" initialMarking="N"/><shared-transition name="both"/>
           <net id="A">{}</net><net id="B">{}</net><net id="Off" active="false">{}</net></pnml>"#,
        nodes("wire own", &["both: wire > own"]),
        nodes("wire own", &["both: > own"]),
        nodes("wire", &["steal: wire >"]),
    );
    let report = run_with_input("check - --format json --final A.own,B.own", &text).report();
    let [model] = &report.models[..] else { panic!("{report:#?}") };
    assert_eq!((model.status, model.places, model.transitions), (Status::Ok, 3, 1));
    assert_eq!(explore(&text, "").states, 3);
}

#[test]
fn final_markings_beside_several_nets_are_refused() {
    let text = "<pnml><net id='a'/><net id='b'/>\n<finalmarkings/></pnml>";
    assert_diagnostic(&check(text, ""), "unsupported", 2, "which net");
}

#[test]
fn unknown_content_in_a_formula_file_is_refused() {
    let fireable = "<is-fireable><transition>up0</transition></is-fireable>";
    let reach = |inside: &str| format!("<formula><exists-path><finally>{inside}</finally></exists-path></formula>");
    let until = format!("<until><before><true/></before><reach>{fireable}</reach><strength/></until>");
    for (content, words) in [
        (reach(fireable).replace("<finally>", r#"<finally within="3">"#), "`within`"),
        (reach(&format!("not {fireable}")), "cannot contain text"),
        (reach("<true><negation/></true>"), "`negation`"),
        (reach("<is-fireable><place>up0</place></is-fireable>"), "`place`"),
        (reach(fireable).repeat(2), "given twice"),
        (format!("<formula><exists-path>{until}</exists-path></formula>"), "`strength`"),
    ] {
        let file = format!("<property-set><property><id>f</id>{content}</property></property-set>");
        let run =
            Folder::with(&[("model.pnml", &switches(1)), ("CTLFireability.xml", &file)]).run("mcc . CTLFireability");
        assert_eq!(run.code, 2, "{content}");
        assert_contains(&run.stderr, words);
    }
}

/// An attribute can go at each `@`, and an element at each `#`.
const SLOTS: &str = r#"<pnml xmlns="http://www.pnml.org/version-2009/grammar/pnml" xmlns:x="urn:x"><net id="n"><page id="g">
<place id="in"><initialMarking@>#<text@>#1#</text>#</initialMarking></place>
<place id="side"><initialMarking@><token@>#<value@>1#</value></token></initialMarking><capacity@>#<value@>2#</value></capacity></place>
<place id="out"><finalMarking tokens="1"@>#</finalMarking></place><transition id="t"/>
<arc source="in" target="t"@>#<inscription@>#<text@>1#</text>#<toolspecific tool="ProM"@>#</toolspecific></inscription>#</arc>
<arc source="side" target="t"@><arctype@>#<text@>normal#</text></arctype><tagged@>false#</tagged></arc>
<arc source="t" target="out"@>#<toolspecific tool="WoPeD"@>#</toolspecific></arc></page>
<finalmarkings@>#<marking@>#<place idref="out"@>#<text@>1#</text></place></marking></finalmarkings></net></pnml>"#;

/// Invented, or known but in another namespace.
fn unknown_name(random: &mut Rng) -> String {
    let known = ["text", "value", "tokens", "type", "weight", "inscription", "initialMarking", "place", "source"];
    let invented: String = (0..random.usize(1..8)).map(|_| random.lowercase()).collect();
    match random.u8(..3) {
        0 => format!("x:{}", random.choice(known).unwrap()),
        1 => format!("x:q{invented}"),
        _ => format!("q{invented}"),
    }
}

fn unknown_element(random: &mut Rng, depth: usize) -> String {
    let name = unknown_name(random);
    let inside = if depth > 0 { unknown_element(random, depth - 1) } else { random.choice(["", "1"]).unwrap().into() };
    format!("<{name}>{inside}</{name}>")
}

#[test]
fn unknown_content_never_gives_a_verdict_without_a_diagnostic() {
    const FILES: usize = 600;
    let clean = |text: &str| text.replace(['@', '#'], "");
    assert_eq!(check(&clean(SLOTS), "--strict").status, Status::Ok);
    let slots: Vec<_> = SLOTS.match_indices(['@', '#']).collect();
    let (folder, mut random) = (Folder::with(&[]), Rng::with_seed(1));
    let mut lines = Vec::new();
    for file in 0..FILES {
        let (at, slot) = slots[file % slots.len()];
        let depth = random.usize(..3);
        let added = match slot {
            "@" => format!(r#" {}="{}""#, unknown_name(&mut random), random.u8(..3)),
            _ => unknown_element(&mut random, depth),
        };
        folder.write(&format!("{file:03}.pnml"), clean(&SLOTS[..at]) + &added + &clean(&SLOTS[at..]));
        lines.push(SLOTS[..at].lines().count());
    }
    let models = folder.check(".").report().models;
    assert_eq!(models.len(), FILES);
    for (model, line) in models.iter().zip(lines) {
        let is_told = model.diagnostics.iter().any(|found| {
            ["unsupported", "ignored-extension"].contains(&&*found.code)
                && found.location.as_ref().is_some_and(|location| location.line == line)
        });
        assert!(is_told, "{}\n{:#?}", folder.read(&model.path), model.diagnostics);
    }
}
