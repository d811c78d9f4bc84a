//! `--shard` and `merge`.

use gwcheck::Status;

use crate::support::*;

fn sharded(count: usize, paths: &str) -> Folder {
    let folder = Folder::of_examples();
    folder.write("foreign/pom.xml", "<project/>");
    (1..=count)
        .for_each(|number| _ = folder.check(&format!("{paths} --shard {number}/{count} --output {number}.json")));
    folder
}

/// Without the figures of milliseconds and seconds.
fn without_times(text: &str) -> String {
    let lines = text.lines().filter(|line| !["time=", " ms", " s<", " s)"].iter().any(|unit| line.contains(unit)));
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn seven_shards_merge_into_the_report_of_the_whole_batch() {
    // Which of the portfolio's methods answers first can differ from run to run.
    let paths = "all foreign all/models/order.gwdl --no-reduce";
    let (folder, merge) = (sharded(7, paths), "merge 3.json 1.json 7.json 2.json 6.json 5.json 4.json");
    let (merged, whole) = (folder.run(&format!("{merge} --format json")), folder.check(paths));
    assert_eq!((merged.code, timeless(merged.report())), (whole.code, timeless(whole.report())));
    for format in ["text", "junit", "sarif", "html"] {
        let [merged, whole] = [merge.into(), format!("check {paths}")]
            .map(|command| folder.run(&format!("{command} --format {format}")).stdout);
        assert!(without_times(&merged) == without_times(&whole), "{format}");
    }
}

#[test]
fn a_missing_repeated_or_foreign_shard_is_an_error() {
    let folder = sharded(3, "all/models");
    folder.check("all/models --strict --shard 2/3 --output strict.json");
    for (files, complaint) in [
        ("1.json 3.json", "shard 2 of 3 is missing"),
        ("1.json 2.json 3.json 2.json", "shard 2 of 3 is repeated"),
        ("1.json strict.json 3.json", "no shard of the same batch"),
        ("1.json 2.json 3.json all/pom.xml", "not a JSON report"),
    ] {
        let run = folder.run(&format!("merge {files}"));
        assert_eq!(run.code, 2, "{files}");
        assert_contains(&run.stdout, complaint);
    }
}

#[test]
fn a_shard_with_no_file_is_ok_and_shards_start_at_one() {
    assert_eq!(run("check models/order-gap.gwdl --shard 2/2 --format json").report().status(), Status::Ok);
    assert_contains(&run("check models --shard 0/2").stderr, "K from 1 to N");
}

#[test]
fn stored_reports_and_shards_merge_into_any_format() {
    assert_contains(
        &run("merge tests/stored/report-schema-1.json --format junit").stdout,
        "no condition accepts price = 1000",
    );
    let page = run("merge tests/stored/shard-1-of-1.json --format html");
    assert_eq!(page.code, 1);
    assert_contains(&page.stdout, "data-film");
}

#[test]
fn a_shard_from_before_a_file_changed_is_refused() {
    for file in ["all/models/order.gwdl", "all/models/render.check.toml"] {
        let folder = sharded(2, "all/models");
        folder.write(file, folder.read(file) + "\n");
        folder.check("all/models --shard 1/2 --output 1.json");
        assert_contains(&folder.run("merge 1.json 2.json").stdout, "no shard of the same batch");
    }
}

#[test]
fn shards_with_different_given_settings_are_refused() {
    let folder = Folder::with(&[("a.pnml", &switches(1)), ("1.toml", ""), ("2.toml", "formulas.f = 'AG true'")]);
    (1..=2).for_each(|k| _ = folder.check(&format!("a.pnml --settings {k}.toml --shard {k}/2 --output {k}.json")));
    assert_contains(&folder.run("merge 1.json 2.json").stdout, "no shard of the same batch");
}
