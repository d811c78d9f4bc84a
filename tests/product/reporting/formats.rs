//! JUnit, SARIF, HTML and pictures. The browser's side of HTML is tested in `tests/browser`.

use gwcheck::{Status, Verdict};

use super::sarif::{Finding, Log};
use crate::support::*;

const ALL_FORMATS: &str = "--format json=r.json --format junit=r.xml --format sarif=r.sarif --format html=r.html";

fn junit(folder: &Folder) -> junit_parser::TestSuites {
    junit_parser::from_reader(folder.read("r.xml").as_bytes()).unwrap()
}

fn sarif(folder: &Folder) -> Vec<Finding> {
    let mut log: Log = serde_json::from_str(&folder.read("r.sarif")).unwrap();
    assert_eq!(log.version, "2.1.0");
    log.runs.remove(0).results
}

#[test]
fn junit_has_a_suite_for_each_model_that_fails_when_the_model_does() {
    let folder = Folder::of_examples();
    for flags in ["", "--strict"] {
        folder.run(&format!("check all {ALL_FORMATS} {flags}"));
        let (report, suites) =
            (serde_json::from_str::<gwcheck::Report>(&folder.read("r.json")).unwrap(), junit(&folder).suites);
        assert_eq!(suites.len(), report.models.len());
        for (suite, model) in suites.iter().zip(&report.models) {
            assert!(suite.name.starts_with(&model.path));
            assert_eq!(
                suite.cases.iter().all(|case| case.status.is_success()),
                model.status == Status::Ok,
                "{}",
                model.path
            );
            assert_eq!(suite.cases.iter().filter(|case| case.status.is_failure()).count() as u64, suite.failures);
            assert_eq!(
                (suite.failures > 0, suite.tests),
                (model.status == Status::Violated, model.checks.len() as u64 + 1)
            );
        }
    }
}

#[test]
fn sarif_has_each_finding_with_its_line_and_its_steps() {
    let folder = Folder::with(&[("my order.gwdl", &project_file("models/order-gap.gwdl"))]);
    assert_contains(&folder.run(&format!("check . {ALL_FORMATS}")).stdout, "violated  deadlock-free");
    let deadlock = sarif(&folder).remove(0);
    assert_eq!(deadlock.rule_id, "deadlock-free");
    assert_contains(&deadlock.message.text, "no condition accepts price = 1000");
    let place = &deadlock.locations[0].physical_location;
    assert_eq!(place.artifact_location.uri, "my%20order.gwdl");
    assert_eq!((place.region.start_line, place.region.start_column), (30, Some(16)));
    assert_eq!(deadlock.code_flows.unwrap()[0].thread_flows[0].locations.len(), 2);
}

#[test]
fn sarif_leaves_out_no_finding_of_a_batch() {
    let folder = Folder::of_examples();
    folder.run(&format!("check all {ALL_FORMATS}"));
    let report: gwcheck::Report = serde_json::from_str(&folder.read("r.json")).unwrap();
    let checks = report.models.iter().flat_map(|model| &model.checks).filter(|check| check.verdict != Verdict::Holds);
    let diagnostics: usize = report.models.iter().map(|model| model.diagnostics.len()).sum();
    assert_eq!(sarif(&folder).len(), checks.map(|check| 1 + check.others.len()).sum::<usize>() + diagnostics);
}

#[test]
fn markup_quotes_and_escapes_stay_text_in_every_format() {
    let (name, model) = ("<b>\x1b[2J\"'&.gwdl", project_file("tests/browser/hostile.gwdl"));
    let folder = Folder::with(&[
        (name, &model),
        (&name.replace("gwdl", "check.toml"), &project_file("tests/browser/hostile.check.toml")),
    ]);
    let text = folder.run(&format!("check . {ALL_FORMATS}")).stdout;
    let [svg, dot] = ["svg", "dot"].map(|format| folder.run(&format!("convert {name} --to {format}")).stdout);
    for output in
        ["r.json", "r.xml", "r.sarif", "r.html"].map(|file| folder.read(file)).iter().chain([&text, &svg, &dot])
    {
        assert_contains(output, "onerror");
        assert!(!output.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{output}");
    }
    assert_contains(&junit(&folder).suites[0].cases[1].status.failure_as_ref().message, "<img src=x onerror=alert(1)>");
    assert_contains(&sarif(&folder)[0].message.text, r"\[link\](x) {{0}}");
    assert!(!folder.read("r.html").contains("<img") && folder.read("r.html").matches("</script>").count() == 1);
    let drawing = roxmltree::Document::parse(&svg).unwrap();
    assert!(drawing.descendants().all(|node| !["img", "script"].contains(&node.tag_name().name())));
    for line in dot.lines() {
        assert!(matches!(line.replace(r"\\", "").replace("\\\"", "").matches('"').count(), 0 | 2), "{line}");
    }
}

#[test]
fn a_picture_has_every_node_and_arc() {
    let text = net("a=2 b", &["go: a > b", "back: b > a"]);
    let svg = run_with_input("convert - --to svg", &text).stdout;
    let drawing = roxmltree::Document::parse(&svg).unwrap();
    let count = |class: &str| {
        drawing.descendants().filter(|node| node.attribute("class").is_some_and(|own| own.starts_with(class))).count()
    };
    assert_eq!([count("node place"), count("node transition"), count("link")], [2, 2, 4]);
    assert_eq!(run_with_input("convert - --to dot", &text).stdout.matches(" -> ").count(), 4);
    assert_eq!(run_with_input("convert - --to svg", &pnml("")).code, 0);
    assert_contains(&run_with_input("convert - --to svg", &switches(300)).stderr, "input-limit");
}

#[test]
fn it_must_be_clear_which_report_goes_where() {
    let folder = Folder::with(&[("a.pnml", &switches(1))]);
    for flags in ["--format json --format html", "--format json=x --format html=x", "--format pdf=x"] {
        assert_eq!(folder.run(&format!("check a.pnml {flags}")).code, 2, "{flags}");
    }
    assert_eq!(folder.run("check a.pnml --format junit --output r.xml --format sarif --output r.sarif").stdout, "");
    assert_eq!((junit(&folder).suites.len(), sarif(&folder).len()), (1, 0));
}

#[test]
fn shells_get_completions() {
    for shell in ["bash", "zsh", "fish"] {
        assert_contains(&run(&format!("completions {shell}")).stdout, "journal");
    }
}

#[test]
fn colour_respects_the_environment() {
    let is_coloured = |variables: &[(&str, &str)]| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_gwcheck"));
        command.arg("check").arg(project_path("models/order.gwdl")).env_clear().envs(variables.iter().copied());
        command.output().unwrap().stdout.contains(&0x1b)
    };
    assert!(
        is_coloured(&[("CLICOLOR_FORCE", "1")])
            && !is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")])
            && !is_coloured(&[])
    );
}

#[test]
fn a_report_replaces_an_older_one_but_no_model_or_settings() {
    let files = [("d/a.pnml", &switches(1)[..]), ("d/b.xml", &switches(1)), ("d/a.check.toml", "# mine")];
    let folder = Folder::with(&files);
    for (name, text) in files {
        assert_eq!((folder.run(&format!("check d --output {name}")).code, folder.read(name).as_str()), (2, text));
    }
    (0..2).for_each(|_| assert_eq!(folder.run("check d --format junit=d/junit.xml").code, 0));
    assert_contains(&folder.run("check d --format json=out --format html=./out").stderr, "the same place");
    assert_eq!(folder.run("check d --format json=- --format html=out").report().models.len(), 2);
}
