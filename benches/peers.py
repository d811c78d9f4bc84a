#!/usr/bin/env python3
"""Times `gwcheck explore`, SPIN and rumur on the same models, and writes a table, the raw data and a plot."""

import argparse
import json
import math
import os
import platform
import re
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from peer_models import murphi, narrowed

ROOT = Path(__file__).resolve().parent.parent
GENERATED = [("parallel", 13), ("pipeline", 20), ("licences", 15)]
PEERS = ["SPIN", "rumur"]
PROJECTED_CORES = [16, 64]
COLOURS = {"gwcheck": "#1a7f37", "SPIN": "#8250df", "rumur": "#bc4c00"}


@dataclass
class Measurement:
    seconds: list[float] = field(default_factory=list)
    peak_bytes: list[int] = field(default_factory=list)
    # Of gwcheck only: the time for which its threads ran, in all.
    busy_seconds: list[float] = field(default_factory=list)
    failure: str | None = None

    def time(self) -> float:
        return statistics.median(self.seconds)

    def memory(self) -> float:
        return statistics.median(self.peak_bytes)


@dataclass
class Row:
    model: str
    states: int
    edges: int
    runs: dict[str, Measurement] = field(default_factory=dict)

    def best_peer(self, figure: Callable[[Measurement], float]) -> float | None:
        return min((figure(self.runs[peer]) for peer in PEERS if not self.runs[peer].failure), default=None)


def run(command: list[str], folder: Path, cap: float) -> tuple[float, int, str] | None:
    """Wall seconds, peak bytes and output of a whole process; None if it passes the cap."""
    began = time.perf_counter()
    timed = ["/usr/bin/time", "-f", "\npeak %M", *command]
    with subprocess.Popen(
        timed, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True
    ) as process:
        try:
            output = process.communicate(timeout=cap)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return None
    return time.perf_counter() - began, 1024 * int(output.split()[-1]), output


def measure(command: list[str], folder: Path, count: str, row: Row, cap: float, repeats: int) -> Measurement:
    """`count` is a pattern that finds the number of states in the output."""
    measurement = Measurement()
    for _ in range(repeats):
        result = run(command, folder, cap)
        if result is None:
            return measurement if measurement.seconds else Measurement(failure=f"over {cap:.0f} s")
        found = re.findall(count, result[2])
        if not found:
            return Measurement(failure="failed")
        # SPIN keeps only hashes, and prints eight digits.
        if not math.isclose(float(found[-1]), row.states, rel_tol=1e-5):
            return Measurement(failure=f"counted {found[-1]}")
        measurement.seconds.append(result[0])
        measurement.peak_bytes.append(result[1])
        if result[0] > options.repeat_below:
            break
    return measurement


def measure_peers(promela: str, bound: int, row: Row, folder: Path) -> None:
    (folder / "model.pml").write_text(narrowed(promela, bound))
    (folder / "model.m").write_text(murphi(promela, bound))
    threads = options.threads
    flags = "-DSAFETY -DNOREDUCE -DNOCLAIM -DNOBOUNDCHECK -DNOFAIR -DMEMLIM=16000 -DBFS_PAR"
    quiet = "--deadlock-detection off --counterexample-trace off --symmetry-reduction off"
    recipes = {
        "SPIN": (
            f"spin -o2 -a model.pml && gcc -O2 -w {flags} -o pan pan.c",
            f"./pan -E -n -u{threads} -w{row.states.bit_length() + 1}",
            r"([\d.e+]+) states, stored",
        ),
        "rumur": (
            (
                f"rumur -q --threads {threads} {quiet} -o model.c model.m"
                " && gcc -std=c11 -O3 -march=native -mcx16 -o model model.c -lpthread"
            ),
            "./model",
            r"(\d+) states, \d+ rules fired",
        ),
    }
    for peer, (build, command, count) in recipes.items():
        if run(["sh", "-c", build], folder, options.build_cap) is None:
            row.runs[peer] = Measurement(failure=f"no build in {options.build_cap:.0f} s")
        else:
            row.runs[peer] = measure(command.split(), folder, count, row, options.cap, options.repeats)


def gwcheck(*words: str) -> str:
    return subprocess.run([options.binary, *words], capture_output=True, text=True, check=True).stdout


def benchmark(name: str, path: Path) -> Row:
    explored = json.loads(gwcheck("explore", str(path), "--format", "json"))["models"][0]
    row = Row(name, explored["states"], explored["edges"])
    variants = {
        "gwcheck": f"explore --threads {options.threads}",
        "1 thread": "explore --threads 1",
        "16 threads": "explore --threads 16",
        "check": f"check --no-reduce --threads {options.threads}",
    }
    with tempfile.TemporaryDirectory() as scratch:
        for variant, words in variants.items():
            command = [options.binary, *words.split(), str(path), "--output", "report.txt"]
            row.runs[variant] = measure_own(command, Path(scratch), row)
        promela = gwcheck("convert", str(path), "--to", "promela")
        measure_peers(promela, max(explored["bounds"].values()), row, Path(scratch))
    return row


def children_busy_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_own(command: list[str], folder: Path, row: Row) -> Measurement:
    measurement = Measurement()
    for _ in range(options.repeats):
        before = children_busy_seconds()
        result = run(command, folder, 10 * options.cap)
        if result is None or f"{row.states:,} states," not in (folder / "report.txt").read_text():
            return Measurement(failure="failed")
        measurement.busy_seconds.append(children_busy_seconds() - before)
        measurement.seconds.append(result[0])
        measurement.peak_bytes.append(result[1])
        if result[0] > options.repeat_below:
            break
    return measurement


def ratios(row: Row) -> dict[str, float | None]:
    own = row.runs["gwcheck"]
    fastest, leanest = row.best_peer(Measurement.time), row.best_peer(Measurement.memory)

    def relative(variant: str, figure: Callable[[Measurement], float]) -> float | None:
        return None if row.runs[variant].failure else figure(row.runs[variant]) / figure(own)

    return {
        "Faster peer's time": fastest and fastest / own.time(),
        "Leaner peer's memory": leanest and leanest / own.memory(),
        "Time on 1 thread": relative("1 thread", Measurement.time),
        "Time on 16 threads": relative("16 threads", Measurement.time),
        "Time of `check`": relative("check", Measurement.time),
        "Memory of `check`": relative("check", Measurement.memory),
    }


def markdown(header: list[str], lines: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [header, ["---"] * len(header), *lines])


def tables(rows: list[Row]) -> str:
    def cell(row: Row, tool: str) -> str:
        found = row.runs[tool]
        return found.failure or f"{found.time():.2f} / {found.memory() / row.states:.1f}"

    def times(ratio: float | None) -> str:
        return f"{ratio:.2f}" if ratio else "-"

    absolute = [
        [row.model, f"{row.states:,}", *(cell(row, tool) for tool in COLOURS)]
        + [f"{row.edges / row.runs['gwcheck'].time() / 1e6:.0f}"]
        for row in rows
    ]
    columns = list(ratios(rows[0]))
    relative = [[row.model, *map(times, ratios(row).values())] for row in rows]
    known = [[ratio for row in rows if (ratio := ratios(row)[column])] for column in columns]
    relative.append(["Geometric mean", *(times(statistics.geometric_mean(all or [1])) for all in known)])
    return (
        "Wall seconds / peak bytes a state:\n\n"
        + markdown(["Model", "States", *COLOURS, "gwcheck, million edges a second"], absolute)
        + "\nAs multiples of `gwcheck explore`:\n\n"
        + markdown(["Model", *columns], relative)
    )


def serial_share(own: Measurement, threads: int) -> float:
    """The share of the work that explains the idle time, if one thread did it while all others waited."""
    shares = [(threads * wall - busy) / (threads - 1) / busy for wall, busy in zip(own.seconds, own.busy_seconds)]
    return min(max(statistics.median(shares), 0), 1)


def scaling(rows: list[Row], threads: int) -> str:
    lines = []
    for row in rows:
        alone = row.runs["1 thread"]
        if threads > 1 and not alone.failure and alone.time() > 1:
            share = serial_share(row.runs["gwcheck"], threads)
            speed_ups = [f"{1 / (share + (1 - share) / cores):.0f}" for cores in PROJECTED_CORES]
            lines.append([row.model, f"{share:.1%}", *speed_ups])
    header = ["Model", "Serial share", *(f"Projected speed-up on {cores} cores" for cores in PROJECTED_CORES)]
    explanation = (
        "\nFor runs of over a second on one thread, the serial share is measured from the time that threads were idle."
        "\n**The speed-ups are a projection, not measured**: Amdahl's law, which knows no limit of the memory.\n\n"
    )
    return explanation + markdown(header, lines) if lines else ""


def plot(rows: list[Row]) -> str:
    def x(seconds: float) -> float:
        return 200 + 130 * (math.log10(max(seconds, 0.01)) + 2)

    height = 24 * len(rows) + 70
    parts = [f'<rect width="780" height="{height}" fill="white"/>']
    for seconds in [0.01, 0.1, 1, 10, 100]:
        parts.append(f'<path d="M{x(seconds):.0f} 30V{height - 30}" stroke="#ddd"/>')
        parts.append(f'<text x="{x(seconds):.0f}" y="{height - 12}" text-anchor="middle">{seconds} s</text>')
    for index, (tool, colour) in enumerate(COLOURS.items()):
        parts.append(f'<text x="{200 + 110 * index}" y="18" fill="{colour}">● {tool}</text>')
    for index, row in enumerate(rows):
        y = 46 + 24 * index
        parts.append(f'<text x="188" y="{y + 4}" text-anchor="end">{row.model}</text>')
        parts += [
            f'<circle cx="{x(row.runs[tool].time()):.0f}" cy="{y}" r="5" fill="{colour}"/>'
            for tool, colour in COLOURS.items()
            if not row.runs[tool].failure
        ]
    style = f'width="780" height="{height}" font-family="sans-serif" font-size="13"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {style}>\n' + "\n".join(parts) + "\n</svg>\n"


def setup() -> dict[str, str]:
    def first_line(command: str) -> str:
        return subprocess.run(command.split(), capture_output=True, text=True, check=True).stdout.splitlines()[0]

    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    tools = [f"{options.binary} --version", "spin -V", "rumur --version", "gcc --version", "rustc --version"]
    return {
        "Hardware": f"{processor[1] if processor else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB",
        "Versions": "; ".join(map(first_line, tools)),
        "Method": f"whole processes on {options.threads} threads; the median of {options.repeats} runs, or one run "
        f"where that takes over {options.repeat_below:.0f} s; peers' build times are left out",
    }


def write_results(rows: list[Row]) -> None:
    facts = setup()
    options.output.mkdir(exist_ok=True)
    listed = "".join(f"- {name}: {value}\n" for name, value in facts.items())
    page = f"# Enumeration against SPIN and rumur\n\nWritten by `benches/peers.py`.\n\n{listed}\n{tables(rows)}"
    page += scaling(rows, options.threads)
    (options.output / "peers.md").write_text(page + "\n![Wall time of each tool on each model](peers.svg)\n")
    (options.output / "peers.json").write_text(json.dumps({**facts, "rows": [asdict(row) for row in rows]}, indent=1))
    (options.output / "peers.svg").write_text(plot(rows))


def main() -> int:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        models = [(path.parent.name, path.resolve()) for folder in options.instances for path in nets_in(folder)]
        for family, size in [] if options.instances else GENERATED:
            models.append((f"{family}-{size}", Path(scratch) / f"{family}.gwdl"))
            gwcheck("generate", family, str(size), "--output", str(models[-1][1]))
        for name, path in models:
            rows.append(benchmark(name, path))
            print(name, {tool: found.failure or round(found.time(), 2) for tool, found in rows[-1].runs.items()})
            write_results(rows)
    disagree = any((found.failure or "").startswith("counted") for row in rows for found in row.runs.values())
    return int(disagree or not rows)


def nets_in(folder: Path) -> list[Path]:
    return sorted([*folder.glob("model.pnml"), *folder.glob("*/model.pnml")])


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("instances", nargs="*", type=Path, help="contest instances, or folders of them")
parser.add_argument("--binary", help="a gwcheck to measure, instead of building this one")
parser.add_argument("--threads", type=int, default=2)
parser.add_argument("--repeats", type=int, default=3)
parser.add_argument("--repeat-below", type=float, default=math.inf, help="repeat only runs shorter than this")
parser.add_argument("--cap", type=float, default=120, help="seconds for one run of a peer")
parser.add_argument("--build-cap", type=float, default=120, help="seconds to compile a peer's verifier")
parser.add_argument("--output", type=Path, default=ROOT / "results")
options = parser.parse_args()
if options.binary is None:
    subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
options.binary = str(Path(options.binary or ROOT / "target/release/gwcheck").resolve())
sys.exit(main())
