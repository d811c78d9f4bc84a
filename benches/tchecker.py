#!/usr/bin/env python3
"""Times gwcheck's zone search and TChecker on the deadlines of the same task graphs, and prints a table.

Build gwcheck with `--release --features internals`, which lets this script turn the other timed engines off.
"""

import argparse
import itertools
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from task_graphs import TaskGraph, automata, fork, read_task_graph

ALGORITHMS = ["covreach", "aLU-covreach", "concur19"]
ORDERS = ["bfs", "dfs"]
# Whether a chain of jobs shares one automaton and one clock.
ENCODINGS = {"an automaton a job": False, "an automaton a lane": True}


@dataclass
class Measurement:
    wall: float
    cpu: float
    is_late: bool
    zones: int

    def seconds(self, options: argparse.Namespace) -> float:
        return self.cpu if options.cpu else self.wall


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: list[str], cap: float) -> tuple[float, float, str] | None:
    """Wall seconds, CPU seconds and output of a whole process; None if it passes the cap."""
    environment = {**os.environ, "GWCHECK_TIMED_ENGINE": "zones"}
    began, cpu_before = time.perf_counter(), cpu_seconds()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        # A timeout of `communicate` would poll for the exit, and so add to a short time.
        alarm = threading.Timer(cap, process.kill)
        alarm.start()
        output = process.communicate()[0]
        wall = time.perf_counter() - began
        alarm.cancel()
    return None if wall >= cap else (wall, cpu_seconds() - cpu_before, output)


def run_gwcheck(model: Path, options: argparse.Namespace) -> Measurement:
    words = f"--check deadline --format json --threads {options.threads}".split()
    result = run([options.gwcheck, "check", str(model), *words], options.cap)
    if result is None:
        sys.exit(f"{model.name}: gwcheck takes over {options.cap} s")
    report = json.loads(result[2])["models"][0]
    [check] = report["checks"]
    if check["method"] != "zone search":
        sys.exit(f"{model.name}: {check['verdict']} by {check['method']}; is gwcheck built with `internals`?")
    return Measurement(result[0], result[1], check["verdict"] == "violated", report["states"])


def run_tchecker(model: Path, algorithm: str, order: str, options: argparse.Namespace) -> Measurement | None:
    result = run([options.tchecker, "-a", algorithm, "-s", order, "-l", "late", str(model)], options.cap)
    if result is None:
        return None
    figures = dict(re.findall(r"^(\w+) (\S+)$", result[2], re.MULTILINE))
    return Measurement(result[0], result[1], figures["REACHABLE"] == "true", int(figures["VISITED_STATES"]))


def median(runs: list[Measurement], options: argparse.Namespace) -> Measurement:
    middle = statistics.median_low(found.seconds(options) for found in runs)
    return next(found for found in runs if found.seconds(options) == middle)


def with_deadline(text: str, seconds: int) -> str:
    return re.sub(r"(name=.check\.deadline.>)[^<]*", rf"\g<1>PT{seconds}S", text)


def best_of_tchecker(model: Path, is_late: bool, options: argparse.Namespace) -> tuple[str, str, Measurement] | None:
    """Tries each algorithm once, and repeats the fastest."""
    trials = []
    for algorithm, order in itertools.product(ALGORITHMS, ORDERS):
        found = run_tchecker(model, algorithm, order, options)
        outcome = f"{found.seconds(options):.3f} s, {found.zones} zones" if found else f"over {options.cap} s"
        print(f"{model.stem}, {algorithm}, {order}: {outcome}", file=sys.stderr)
        if found and found.is_late != is_late:
            sys.exit(f"{model.stem}: {algorithm} and gwcheck disagree")
        if found:
            trials.append((algorithm, order, found))
    if not trials:
        return None
    algorithm, order, first = min(trials, key=lambda trial: trial[2].seconds(options))
    again = [run_tchecker(model, algorithm, order, options) for _ in range(options.repeats - 1)]
    return algorithm, order, median([first, *filter(None, again)], options)


def confirm_translation(text: str, graph: TaskGraph, folder: Path, options: argparse.Namespace) -> None:
    """Both tools must find that a deadline just short of the critical path can be missed."""
    short = graph.critical_path() - 1
    (folder / "short.gwdl").write_text(with_deadline(text, short))
    verdicts = [run_gwcheck(folder / "short.gwdl", options).is_late]
    for by_lane in ENCODINGS.values():
        (folder / "short.tck").write_text(automata(graph, short, by_lane))
        found = run_tchecker(folder / "short.tck", "covreach", "dfs", options)
        verdicts += [found.is_late] if found else []
    if not all(verdicts):
        sys.exit(f"a deadline of {short} s should be missed, but the verdicts are {verdicts}")


def compare(model: Path, folder: Path, options: argparse.Namespace) -> list[list[str]]:
    text = model.read_text()
    graph = read_task_graph(text)
    confirm_translation(text, graph, folder, options)
    own = median([run_gwcheck(model, options) for _ in range(options.repeats)], options)
    seconds, rows = own.seconds(options), []
    for encoding, by_lane in ENCODINGS.items():
        translated = folder / f"{model.stem}, {encoding}.tck"
        translated.write_text(automata(graph, graph.deadline, by_lane))
        if best := best_of_tchecker(translated, own.is_late, options):
            algorithm, order, peer = best
            theirs = peer.seconds(options)
            cells = [f"`{algorithm}`, {order}", f"{theirs:.3f} / {peer.zones:,}", f"{theirs / seconds:.1f}"]
        else:
            cells = ["none", f"over {options.cap:.0f}", f"over {options.cap / seconds:.0f}"]
        verdict = "missed" if own.is_late else "met"
        rows.append([model.stem, verdict, f"{seconds:.4f} / {own.zones:,}", encoding, *cells])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gwcheck", help="the path of gwcheck")
    parser.add_argument("tchecker", help="the path of tck-reach")
    parser.add_argument("models", nargs="*", type=Path, help="task graphs with a deadline, besides the fork")
    parser.add_argument("--branches", type=int, nargs="*", default=[6], help="of each fork")
    parser.add_argument("--steps", type=int, default=3, help="in each branch")
    parser.add_argument("--threads", type=int, default=1, help="for gwcheck; TChecker has one")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--cap", type=float, default=20, help="seconds for one run")
    parser.add_argument("--cpu", action="store_true", help="compare CPU times, as on a busy machine")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, forks = Path(scratch), []
        for branches in options.branches:
            forks.append(folder / f"fork-{branches}x{options.steps}.gwdl")
            forks[-1].write_text(fork(branches, options.steps))
        rows = [row for model in forks + options.models for row in compare(model, folder, options)]
    kind = "CPU" if options.cpu else "Wall"
    print(f"{kind} seconds of the whole process / zones, in the median of {options.repeats} runs:\n")
    header = ["Model", "Deadline", "gwcheck", "Encoding", "Best algorithm", "TChecker", "Ratio"]
    for cells in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
