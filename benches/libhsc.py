#!/usr/bin/env python3
"""Times the contest's StateSpace examination in gwcheck and in libHSC, on the same instances, and prints a table."""

import argparse
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Answer:
    seconds: float
    # By the contest's name for each figure.
    figures: dict[str, str]


def answer(command: list[str], cap: float, repeats: int) -> Answer | None:
    """Runs of under a second are repeated, and the median counts."""
    times: list[float] = []
    output = ""
    while len(times) < repeats and sum(times) < 1:
        began = time.perf_counter()
        try:
            output = subprocess.run(command, capture_output=True, text=True, timeout=cap, check=False).stdout
        except subprocess.TimeoutExpired:
            return None
        times.append(time.perf_counter() - began)
    lines = [line.split() for line in output.splitlines() if line.startswith("STATE_SPACE ")]
    figures = {words[1]: words[2] for words in lines}
    return Answer(statistics.median(times), figures) if "STATES" in figures else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gwcheck")
    parser.add_argument("hsc_mcc", help="libHSC's hsc-mcc")
    parser.add_argument("instances", nargs="+", type=Path, help="folders with a model.pnml")
    parser.add_argument("--cap", type=float, default=20, help="seconds for one run")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| Net | States | gwcheck | libHSC | Ratio |\n|---|---|---|---|---|")
    ratios, counted, disagree = [], [0, 0], False
    for folder in options.instances:
        commands = [
            [options.gwcheck, "mcc", str(folder), "StateSpace"],
            [options.hsc_mcc, str(folder / "model.pnml"), "-mcc", "StateSpace", "--decompose"],
        ]
        own, peer = both = [answer(command, options.cap, options.repeats) for command in commands]
        counted = [count + (found is not None) for count, found in zip(counted, both)]
        states = [float(found.figures["STATES"]) for found in both if found]
        # libHSC counts in floating point.
        disagree |= any(abs(count / states[0] - 1) > 1e-5 for count in states)
        ratio = "-"
        if own and peer:
            ratios.append(own.seconds / peer.seconds)
            ratio = f"{ratios[-1]:.2f}"
        cells = [f"{states[0]:.1e}" if states else "-", *(f"{found.seconds:.3f}" if found else "-" for found in both)]
        print(f"| {' | '.join([folder.name, *cells, ratio])} |", flush=True)
    mean = f"{statistics.geometric_mean(ratios):.2f}" if ratios else "-"
    print(f"| Counted, and the geometric mean | | {counted[0]} | {counted[1]} | {mean} |")
    return int(disagree)


if __name__ == "__main__":
    sys.exit(main())
