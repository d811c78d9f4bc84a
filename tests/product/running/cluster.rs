//! Several processes on the loopback interface.
#![cfg(unix)]

use std::net::TcpListener;
use std::process::Child;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

use gwcheck::{Status, Verdict};

use crate::support::*;

/// Writes the hosts file. Its ports lie below those that connections are given, and no other test has them.
fn hosts(folder: &Folder, count: usize) -> Vec<String> {
    static USED: AtomicU16 = AtomicU16::new(0);
    let next = || {
        format!("127.0.0.1:{}", 10_000 + (std::process::id() % 200 * 100) as u16 + USED.fetch_add(1, Ordering::Relaxed))
    };
    let hosts: Vec<String> =
        std::iter::repeat_with(next).filter(|host| TcpListener::bind(host).is_ok()).take(count).collect();
    folder.write("hosts", format!("# loopback\r\n{}\r\n", hosts.join("\r\n")));
    hosts
}

fn start(folder: &Folder, rank: usize, command: &str) -> Child {
    folder.start(&format!("{command} --hosts hosts --rank {rank} --threads 1 --format json"))
}

/// The first process, with whose exit code the others must agree.
fn together(folder: &Folder, count: usize, command: &str) -> Run {
    hosts(folder, count);
    let children: Vec<Child> = (0..count).map(|rank| start(folder, rank, command)).collect();
    let mut runs: Vec<Run> = children.into_iter().map(finish).collect();
    assert!(
        runs[1..].iter().all(|run| run.code == runs[0].code && run.stdout.is_empty() && run.stderr.is_empty()),
        "{runs:?}"
    );
    runs.remove(0)
}

#[track_caller]
fn assert_gives_up(child: Child, code: &str, culprit: &str) {
    let run = finish(child);
    assert_eq!(run.code, 2, "{run:?}");
    assert!(run.stdout.is_empty() || run.model().checks.is_empty());
    [code, culprit].into_iter().for_each(|part| assert_contains(&format!("{}{}", run.stdout, run.stderr), part));
}

#[test]
fn two_three_and_four_processes_give_the_counts_and_verdicts_of_one() {
    let folder = Folder::of_examples();
    // The example's other requirements are of kinds that several processes leave `unknown`.
    folder.write("all/models/order-timed.check.toml", "formulas.one-outcome = 'never together: shipped, cancelled'");
    let digest = |run: Run| {
        let models = run.report().models.into_iter().map(|model| {
            let verdicts = Vec::from_iter(model.checks.iter().map(|check| check.verdict));
            (model.path, model.status, verdicts, model.complete.then_some((model.states, model.edges)))
        });
        models.collect::<Vec<_>>()
    };
    for (count, command) in
        [(2, "check all"), (3, "check all/models --no-reduce"), (4, "check all/models"), (3, "explore all")]
    {
        let (shared, alone) =
            (digest(together(&folder, count, command)), digest(folder.run(&format!("{command} --format json"))));
        assert_eq!(shared.len(), alone.len());
        shared.iter().zip(&alone).for_each(|(shared, alone)| assert_eq!(shared, alone, "{command} on {count}"));
    }
}

#[test]
fn a_trace_that_was_rebuilt_across_processes_replays() {
    let folder = Folder::of_examples();
    folder.write("report.json", together(&folder, 3, "check all/models/licences-deadlock.gwdl").stdout);
    assert_contains(
        &folder.run("replay all/models/licences-deadlock.gwdl report.json").stdout,
        "The workflow is stuck.",
    );
}

#[test]
fn a_late_run_has_its_critical_path_across_processes() {
    let folder = Folder::with(&[
        ("m.gwdl", &project_file("models/order-timed.gwdl")),
        ("m.check.toml", "workflow.deadline = 'P2D'"),
    ]);
    let model = together(&folder, 2, "check m.gwdl").model();
    let path = &evidence(&model, "deadline").timeline.as_ref().unwrap().critical_path;
    assert_eq!(verdict(&model, "deadline"), Verdict::Violated);
    assert!(path.last().unwrap().to_seconds > 2.0 * 86_400.0, "{path:?}");
}

#[test]
fn four_processes_decide_what_one_has_no_memory_for() {
    let (folder, command) =
        (Folder::with(&[("m.gwdl", &run("generate parallel 14").stdout)]), "check m.gwdl --no-reduce --max-memory 72M");
    assert_eq!(verdict(&folder.run(&format!("{command} --format json")).model(), "can-finish"), Verdict::Unknown);
    let model = together(&folder, 4, command).model();
    assert_eq!((model.status, model.states), (Status::Ok, 3u64.pow(14) + 2));
}

#[test]
fn a_peer_that_is_killed_or_frozen_in_mid_search_is_named() {
    for name in ["KILL", "STOP"] {
        let folder = Folder::with(&[("m.pnml", &switches(60))]);
        let hosts = hosts(&folder, 3);
        let [first, mut second, third] =
            [0, 1, 2].map(|rank| start(&folder, rank, "check m.pnml --no-reduce --peer-timeout 5"));
        // A process listens only until all have joined.
        std::thread::sleep(Duration::from_millis(1500));
        wait_until(|| hosts.iter().all(|host| std::net::TcpStream::connect(host).is_err()));
        signal(&second, name);
        [first, third]
            .into_iter()
            .for_each(|child| assert_gives_up(child, "peer-lost", &format!("process 1 ({})", hosts[1])));
        second.kill().unwrap();
        second.wait().unwrap();
    }
}

#[test]
fn a_peer_with_another_model_or_other_options_is_named() {
    let folder = Folder::with(&[("a.pnml", &switches(2)), ("b.pnml", &switches(3))]);
    for (other, complaint) in
        [("b.pnml", "another model"), ("absent.pnml", "another model"), ("a.pnml --strict", "other options")]
    {
        let hosts = hosts(&folder, 2);
        let (first, second) = (start(&folder, 0, "check a.pnml"), start(&folder, 1, &format!("check {other}")));
        assert_gives_up(first, complaint, &hosts[1]);
        assert_gives_up(second, "peer-mismatch", &hosts[0]);
    }
}

#[test]
fn a_peer_that_is_left_out_is_named() {
    let folder = Folder::with(&[("a.pnml", &switches(2))]);
    let hosts = hosts(&folder, 3);
    let children = [0, 2].map(|rank| start(&folder, rank, "explore a.pnml --peer-timeout 2"));
    children.into_iter().for_each(|child| assert_gives_up(child, "did not join", &format!("process 1 ({})", hosts[1])));
}

#[test]
fn a_bad_hosts_file_is_an_error_with_its_line() {
    for (text, line, words) in [
        ("127.0.0.1:2101\n\n127.0.0.1\n", 3, "host:port"),
        ("127.0.0.1:2101\n127.0.0.1:2101\n", 2, "twice"),
        ("0.0.0.0:2101\n", 1, "one host"),
        ("# nothing\n", 1, "no rank 0"),
    ] {
        let folder = Folder::with(&[("a.pnml", &switches(1)), ("hosts", text)]);
        assert_diagnostic(&finish(start(&folder, 0, "check a.pnml")).model(), "bad-hosts", line, words);
    }
}
