//! JUnit, SARIF, HTML and pictures. The browser's side of HTML, and SARIF's schema, are tested in `tests/browser`.

use gwcheck::{Status, Verdict};
use serde_json::{Value, json};

use crate::support::*;

const ALL_FORMATS: &str = "--format json=r.json --format junit=r.xml --format sarif=r.sarif --format html=r.html";

fn junit(folder: &Folder) -> junit_parser::TestSuites {
    junit_parser::from_reader(folder.read("r.xml").as_bytes()).unwrap()
}

fn sarif(folder: &Folder) -> Vec<Value> {
    folder.json("r.sarif")["runs"][0]["results"].as_array().unwrap().clone()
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
    assert_eq!(deadlock["ruleId"], "deadlock-free");
    assert_contains(deadlock["message"]["text"].as_str().unwrap(), "no condition accepts price = 1000");
    let place = &deadlock["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "my%20order.gwdl");
    assert_eq!(place["region"], json!({"startLine": 30, "startColumn": 16, "endLine": 30, "endColumn": 33}));
    assert_eq!(deadlock["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap().len(), 2);
}

#[test]
fn sarif_gives_the_end_of_a_condition_of_several_lines() {
    let folder =
        Folder::with(&[("a.gwdl", &with_input("<condition>$amount &gt; 1\n  and $amount &lt; 5</condition>"))]);
    folder.run(&format!("check . {ALL_FORMATS}"));
    let region = &sarif(&folder)[0]["locations"][0]["physicalLocation"]["region"];
    assert_eq!(*region, json!({"startLine": 4, "startColumn": 12, "endLine": 5, "endColumn": 21}));
}

#[test]
fn junit_names_are_unique_even_for_a_file_that_is_given_twice() {
    let folder = Folder::with(&[("a.pnml", &switches(1))]);
    folder.run(&format!("check a.pnml a.pnml a.pnml {ALL_FORMATS}"));
    let suites = junit(&folder).suites;
    assert_eq!(Vec::from_iter(suites.iter().map(|suite| &suite.name)), ["a.pnml", "a.pnml (2)", "a.pnml (3)"]);
    let cases = Vec::from_iter(suites.iter().flat_map(|suite| &suite.cases).map(|case| &case.name));
    assert_eq!(std::collections::BTreeSet::from_iter(&cases).len(), cases.len());
}

#[test]
fn a_file_named_for_another_format_gets_text_and_a_hint() {
    let folder = Folder::with(&[("a.pnml", &switches(1))]);
    assert_contains(&folder.run("check a.pnml --output r.html").stderr, "add `--format html`");
    assert_contains(&folder.read("r.html"), "a.pnml: ok");
    for flags in ["--output r.txt", "--output r.html --format text", "--output r.html --format html"] {
        assert_eq!(folder.run(&format!("check a.pnml {flags}")).stderr, "");
    }
}

#[test]
fn a_trace_uses_the_name_of_a_transition_even_if_another_has_it_too() {
    let named = |text: &str, id: &str, name: &str| {
        edit(text, &format!(r#"id="{id}"/>"#), &format!(r#"id="{id}"><name><text>{name}</text></name></transition>"#))
    };
    let chain = net("a=1 b c d e", &["t1: a > b", "t2: b > c", "t3: c > d"]);
    let text = named(&named(&named(&chain, "t1", "Register"), "t2", "Pay"), "t3", "Pay");
    let report = run_with_input("check - --final e", &text).stdout;
    ["1. Register fires", "2. Pay (t2) fires", "3. Pay (t3) fires"]
        .iter()
        .for_each(|step| assert_contains(&report, step));
}

#[test]
fn the_page_of_an_exploration_has_its_figures() {
    let page = run_with_input("explore - --format html", &net("a=1234 b", &["go: a > b"])).stdout;
    for row in
        ["<th>states</th><td>1,235<", "<th>dead markings</th><td>1<", r#"b</code></th><td class="number">1,234<"#]
    {
        assert_contains(&page, row);
    }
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
    assert_contains(sarif(&folder)[0]["message"]["text"].as_str().unwrap(), r"\[link\](x) {{0}}");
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
