//! The `mcc` command.

use crate::support::*;

fn answers(net: &str, arguments: &str) -> Vec<String> {
    let run = Folder::with(&[("model.pnml", net)]).run(&format!("mcc . {arguments}"));
    assert_eq!(run.code, 0, "{run:?}");
    run.stdout.lines().map(|line| line.split_once(" TECHNIQUES ").unwrap().0.into()).collect()
}

#[test]
fn state_space_gives_its_four_figures() {
    let figures = ["STATES 8", "TRANSITIONS 24", "MAX_TOKEN_IN_PLACE 1", "MAX_TOKEN_PER_MARKING 3"];
    assert_eq!(answers(&switches(3), "StateSpace"), figures.map(|figure| format!("STATE_SPACE {figure}")));
}

#[test]
fn an_unbounded_net_has_infinitely_many_states() {
    assert_eq!(answers(&net("p", &["t: > p"]), "StateSpace")[0], "STATE_SPACE STATES +inf");
}

#[test]
fn each_global_property_is_answered_both_ways() {
    let ending = net("in=2 never out", &["go: in > out", "idle: never > out"]);
    for (name, of_switches, of_ending) in [
        ("ReachabilityDeadlock", "FALSE", "TRUE"),
        ("Liveness", "TRUE", "FALSE"),
        ("QuasiLiveness", "TRUE", "FALSE"),
        ("OneSafe", "TRUE", "FALSE"),
        ("StableMarking", "FALSE", "TRUE"),
    ] {
        assert_eq!(answers(&switches(3), name), [format!("FORMULA {name} {of_switches}")]);
        assert_eq!(answers(&ending, name), [format!("FORMULA {name} {of_ending}")]);
    }
}

#[test]
fn formulas_and_bounds_are_read_from_their_files() {
    let count = "<tokens-count><place>on0</place><place>on1</place></tokens-count>";
    let both = format!("<integer-le><integer-constant>2</integer-constant>{count}</integer-le>");
    let up = "<is-fireable><transition>up0</transition></is-fireable>";
    for (examination, formula, answer) in [
        ("UpperBounds", count.replace("tokens-count", "place-bound"), "2"),
        ("ReachabilityCardinality", format!("<exists-path><finally>{both}</finally></exists-path>"), "TRUE"),
        (
            "CTLFireability",
            format!("<all-paths><globally><exists-path><finally>{up}</finally></exists-path></globally></all-paths>"),
            "TRUE",
        ),
        ("LTLFireability", format!("<all-paths><globally><finally>{up}</finally></globally></all-paths>"), "FALSE"),
    ] {
        let file = format!("<property-set><property><id>f</id><formula>{formula}</formula></property></property-set>");
        let folder = Folder::with(&[("model.pnml", &switches(3)), (&format!("{examination}.xml"), &file)]);
        assert_contains(&folder.run(&format!("mcc . {examination}")).stdout, &format!("FORMULA f {answer} TECHNIQUES"));
    }
}

#[test]
fn a_limit_gives_cannot_compute() {
    for request in ["StateSpace", "Liveness --no-reduce"] {
        let run = Folder::with(&[("model.pnml", &switches(20))]).run(&format!("mcc . {request} --max-states 100"));
        assert_eq!((run.code, run.stdout.trim()), (3, "CANNOT_COMPUTE"));
        assert_contains(&run.stderr, "more than 100 states");
    }
}

#[test]
fn the_folder_must_hold_exactly_one_net() {
    let two = r#"<pnml><net id="a"/><net id="b"/></pnml>"#;
    for (file, code) in [("model.pnml", "usage"), ("other.pnml", "unreadable")] {
        let run = Folder::with(&[(file, two)]).run("mcc . OneSafe");
        assert_eq!(run.code, 2);
        assert_contains(&run.stderr, code);
    }
}

#[test]
fn the_contest_names_the_examination_and_the_time_in_the_environment() {
    let answer = |net: &str, examination: &str, seconds: &str| {
        let folder = Folder::with(&[("model.pnml", net)]);
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_gwcheck"));
        command.args(["mcc", "--no-reduce"]).current_dir(folder.path());
        let output =
            command.envs([("BK_EXAMINATION", examination), ("BK_TIME_CONFINEMENT", seconds)]).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    };
    assert_contains(&answer(&switches(3), "OneSafe", "3600").1, "FORMULA OneSafe TRUE");
    assert_eq!(answer(&switches(60), "StateSpace", "1"), (3, "CANNOT_COMPUTE\n".into()));
    assert_eq!(answer(&pnml("<oddity/>"), "OneSafe", "3600"), (2, "DO_NOT_COMPETE\n".into()));
}

#[test]
fn an_answer_is_printed_while_others_are_still_open() {
    use std::io::BufRead;
    let reaches = |id: &str, tokens: u32| {
        let test = format!(
            "<integer-le><integer-constant>{tokens}</integer-constant><tokens-count><place>on0</place></tokens-count></integer-le>"
        );
        format!(
            "<property><id>{id}</id><formula><exists-path><finally>{test}</finally></exists-path></formula></property>"
        )
    };
    let formulas = format!("<property-set>{}{}</property-set>", reaches("hard", 2), reaches("easy", 1));
    let folder = Folder::with(&[("model.pnml", &switches(60)), ("ReachabilityCardinality.xml", &formulas)]);
    let mut child = folder.start("mcc . ReachabilityCardinality --no-reduce");
    let mut lines = std::io::BufReader::new(child.stdout.take().unwrap()).lines();
    assert_contains(&lines.next().unwrap().unwrap(), "FORMULA easy TRUE");
    assert!(child.try_wait().unwrap().is_none());
    signal(&child, "TERM");
    assert_eq!(lines.next().unwrap().unwrap(), "FORMULA hard CANNOT_COMPUTE");
    assert_eq!(child.wait().unwrap().code(), Some(3));
}
