//! The manual keeps up with the product.

use std::collections::BTreeSet;

use walkdir::WalkDir;

use crate::support::*;

fn codes_in_the_source() -> BTreeSet<String> {
    let files =
        WalkDir::new(project_path("src")).into_iter().map(Result::unwrap).filter(|file| file.file_type().is_file());
    let source: String = files.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect();
    let calls = ["Diagnostic::error(", "Diagnostic::warning(", "Diagnostic::note(", "warnings.add(", " code:"];
    let arguments = calls.iter().flat_map(|call| source.split(call).skip(1));
    let literals = arguments.filter_map(|rest| Some(rest.trim_start().strip_prefix('"')?.split_once('"')?.0));
    // These two are put together at run time.
    literals.chain(["unknown-place", "unknown-transition"]).map(String::from).collect()
}

#[test]
fn every_diagnostic_code_is_listed() {
    let page = project_file("docs/diagnostics.md");
    let codes = codes_in_the_source();
    assert!(codes.contains("bad-xml") && codes.contains("full-loop"), "the search of the source is broken");
    let missing: Vec<_> = codes.iter().filter(|code| !page.contains(&format!("| `{code}` |"))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn every_flag_is_listed() {
    let page = project_file("docs/command-line.md");
    for command in ["check", "explore", "mcc"] {
        let help = run(&format!("{command} --help")).stdout;
        assert_contains(&help, "--threads");
        let flags = help.split_whitespace().filter(|word| word.starts_with("--"));
        flags.for_each(|flag| assert_contains(&page, &format!("`{flag}")));
    }
}

#[test]
fn the_index_gives_the_status_of_every_example() {
    let index = project_file("models/README.md");
    for model in run("check models --format json").report().models {
        let link = format!("| [{}]", &model.path["models/".len()..]);
        let row = index.lines().find(|row| row.starts_with(&link)).unwrap_or_else(|| panic!("no row for {link}"));
        assert!(row.ends_with(&format!("| `{:?}` |", model.status).to_lowercase()), "{row}");
    }
}

#[test]
fn the_report_in_the_readme_is_real() {
    let readme = project_file("README.md");
    let shown = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    // The first line holds a time.
    assert_contains(&run("check models/order-gap.gwdl").stdout, shown.split_once('\n').unwrap().1);
}

#[test]
fn the_reports_in_the_guide_to_values_are_real() {
    let guide = project_file("docs/run-time-values.md");
    let shown = Vec::from_iter(guide.split("```text\n").skip(1).map(|rest| rest.split("```").next().unwrap()));
    assert_contains(&run("check models/loan-gaps.gwdl").stdout, shown[0]);
    assert_contains(&run_with_input("check -", &project_file("models/render.gwdl")).stdout, shown[1]);
}

fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
}

#[test]
fn every_link_to_a_section_finds_it() {
    let files = ["README.md", "docs", "results"].into_iter().flat_map(|root| WalkDir::new(project_path(root)));
    let paths = files.map(|file| file.unwrap().into_path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        let page = std::fs::read_to_string(&path).unwrap();
        for (file, section) in page.split("](").skip(1).filter_map(|rest| rest.split_once(')')?.0.split_once('#')) {
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let text = std::fs::read_to_string(target).unwrap();
            let is_found = text.lines().any(|line| line.starts_with('#') && anchor(line) == section);
            assert!(is_found, "{}: {file}#{section}", path.display());
        }
    }
}
