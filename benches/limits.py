#!/usr/bin/env python3
"""Shows that gwcheck keeps its limits on awkward models, and grows in proportion on regular ones.

Usage: limits.py BINARY. It needs Linux, and an otherwise idle machine.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from limit_models import AWKWARD, REGULAR

SECONDS = 1
MEBIBYTES = 256
MAX_GROWTH = 15


@dataclass
class Run:
    seconds: float
    mebibytes: float
    has_report: bool


def check(binary: str, model: Path, flags: list[str], signal_after: float | None = None) -> Run:
    """After a signal, the time counts from there."""
    report = model.with_suffix(".json")
    report.unlink(missing_ok=True)
    memory = model.with_suffix(".memory")
    command = [binary, "check", str(model), "--threads", "2", f"--format=json={report}", *flags]
    # GNU time is the parent, because a child's peak would include this process.
    measured = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={memory}", *command]
    began = time.monotonic()
    process = subprocess.Popen(command if signal_after else measured, stdout=subprocess.DEVNULL)
    if signal_after:
        time.sleep(signal_after)
        began = time.monotonic()
        process.send_signal(signal.SIGTERM)
    process.wait()
    seconds = time.monotonic() - began
    has_report = report.exists() and bool(json.loads(report.read_text())["models"])
    return Run(seconds, 0 if signal_after else int(memory.read_text()) / 1024, has_report)


def awkward_models(binary: str, model: Path) -> int:
    print("| Model | Seconds | MiB | Seconds after SIGTERM |\n|---|---|---|---|")
    failures = 0
    for name, write in AWKWARD.items():
        model.write_text(write())
        flags = [f"--max-memory={MEBIBYTES}M", f"--format=html={os.devnull}"]
        limited = check(binary, model, [*flags, f"--timeout={SECONDS}"])
        stopped = check(binary, model, flags, signal_after=0.5)
        print(f"| {name} | {limited.seconds:.1f} | {limited.mebibytes:.0f} | {stopped.seconds:.1f} |", flush=True)
        is_within = limited.seconds <= SECONDS + 1 and limited.mebibytes <= 1.1 * MEBIBYTES and stopped.seconds <= 2
        failures += not (is_within and limited.has_report and stopped.has_report)
    return failures


def regular_models(binary: str, model: Path) -> int:
    print("\n| Model | Seconds at 1,000 and 10,000 | Growth | MiB | Growth |\n|---|---|---|---|---|")
    failures = 0
    for name, write in REGULAR.items():
        runs = []
        for size in (1, 1_000, 10_000):
            model.write_text(write(size))
            runs.append(min((check(binary, model, []) for _ in range(5)), key=lambda run: run.seconds))
        start, small, large = runs
        slower = (large.seconds - start.seconds) / (small.seconds - start.seconds)
        larger = (large.mebibytes - start.mebibytes) / max(small.mebibytes - start.mebibytes, 1)
        times = f"{small.seconds:.3f}, {large.seconds:.3f} | {slower:.1f}"
        print(f"| {name} | {times} | {small.mebibytes:.0f}, {large.mebibytes:.0f} | {larger:.1f} |", flush=True)
        failures += max(slower, larger) > MAX_GROWTH
    return failures


def main(binary: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.xml"
        failures = awkward_models(binary, model) + regular_models(binary, model)
    print(f"\n{failures} models passed a limit")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
