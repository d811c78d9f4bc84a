//! Every phase keeps to the limits, and one model cannot end a batch. Each slow model here would take
//! minutes or gigabytes if it were not stopped.

use std::time::Duration;

use gwcheck::{Input, Options, Status, Verdict};

use crate::support::*;

/// Its lists of values come to 65 million tokens, which are made while it is read.
fn slow_to_read() -> String {
    let place = |n| format!(r#"<place ID="p{n}"><property name="check.tokens">1..65536</property></place>"#);
    workflow(&(0..1000).map(place).collect::<String>(), "")
}

/// For the enumeration of a model with time, every rule depends on every place.
fn slow_to_compile() -> String {
    let step = |n: usize| {
        let arcs = format!(r#"<inputPlace placeID="p{n}"/><outputPlace placeID="p{}"/>"#, n + 1);
        format!(r#"<place ID="p{}"/><transition ID="t{n}">{arcs}</transition>"#, n + 1)
    };
    let chain = format!(r#"<place ID="p0">{TOKEN}</place>{}"#, (0..40_000).map(step).collect::<String>());
    workflow(&chain, r#"<property name="check.duration">PT1S</property>"#)
}

#[test]
fn reading_draws_on_the_time_and_the_memory() {
    for (flag, value) in [("--timeout", "0.1"), ("--max-memory", "64M")] {
        let model = check(&slow_to_read(), &format!("{flag} {value}"));
        let warning = diagnostic(&model, "incomplete");
        assert_eq!(model.status, Status::Unknown);
        assert_contains(&warning.message, "while - was being read");
        assert_contains(warning.help.as_ref().unwrap(), flag);
    }
}

#[test]
fn a_model_that_is_stopped_outside_the_search_has_each_check_unknown() {
    let model = check(&slow_to_compile(), "--no-reduce --max-memory 256M --check safe,live");
    assert_eq!((model.status, model.places, model.checks.len()), (Status::Unknown, 40_003, 2));
    assert_eq!(verdict(&model, "live"), Verdict::Unknown);
    assert_contains(&evidence(&model, "safe").message, "the memory limit of 256");
}

#[test]
fn the_library_keeps_the_timeout_without_a_worker() {
    let mut options = Options::default();
    options.timeout = Some(Duration::from_millis(100));
    let report = gwcheck::check(&[Input::bytes("a", slow_to_read()), Input::bytes("b", switches(1))], &options);
    assert_contains(&diagnostic(&report.models[0], "incomplete").message, "the time limit");
}

#[test]
fn a_model_that_has_to_be_stopped_touches_no_other() {
    let (small, reading, compiling) = (switches(2), slow_to_read(), slow_to_compile());
    let folder = Folder::with(&[("a.gwdl", &reading), ("b.pnml", &small), ("c.gwdl", &compiling), ("d.pnml", &small)]);
    for threads in [1, 2] {
        let report = folder.check(&format!(". --no-reduce --max-memory 128M --threads {threads}")).report();
        let statuses: Vec<_> = report.models.iter().map(|model| model.status).collect();
        assert_eq!(statuses, [Status::Unknown, Status::Ok, Status::Unknown, Status::Ok]);
    }
}

#[test]
fn the_contest_cannot_compute_what_cannot_be_read_in_its_memory() {
    let run = Folder::with(&[("model.pnml", &slow_to_read())]).run("mcc . Liveness --max-memory 64M");
    assert_eq!((run.code, run.stdout.as_str()), (3, "CANNOT_COMPUTE\n"));
}

#[test]
fn a_long_queue_of_distinct_values_fits_in_little_memory() {
    let tokens = r#"<property name="check.tokens">1..8000</property>"#;
    let model = edit(&workflow("", "<condition>$amount > 0</condition>"), TOKEN, tokens);
    let explored = explore(&model, "--max-memory 100M --threads 1");
    assert_eq!((explored.status, explored.states), (Status::Ok, 8001));
}

#[test]
#[cfg(target_os = "linux")]
fn twelve_threads_start_in_four_gigabytes_of_address_space() {
    let command = format!("ulimit -v 4000000; {} check models/order.gwdl --threads 12", env!("CARGO_BIN_EXE_gwcheck"));
    let shell = std::process::Command::new("sh").args(["-c", &command]).current_dir(project_path("")).output();
    assert_eq!(shell.unwrap().status.code(), Some(0));
}
