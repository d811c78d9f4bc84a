"""Workflows that are task graphs, and the same as timed automata in TChecker's format."""

import functools
import random
import re
from dataclasses import dataclass
from itertools import pairwise
from xml.etree import ElementTree


@dataclass
class Job:
    """Its times are whole seconds."""

    least: int
    most: int
    after: list[int]


@dataclass
class TaskGraph:
    jobs: list[Job]
    deadline: int

    def followers(self, job: int) -> list[int]:
        return [index for index, other in enumerate(self.jobs) if job in other.after]

    def critical_path(self) -> int:
        @functools.cache
        def latest_end(job: int) -> int:
            return self.jobs[job].most + max(map(latest_end, self.jobs[job].after), default=0)

        return max(map(latest_end, range(len(self.jobs))))


def fork(branches: int, steps: int) -> str:
    """Its durations are seeded, and its deadline is just met."""
    dice, places, transitions, deadline = random.Random(1), ["end"], [], 0

    def transition(name: str, inputs: list[str], outputs: list[str], timing: str = "") -> None:
        arcs = [f'<inputPlace placeID="{place}"/>' for place in inputs]
        arcs += [f'<outputPlace placeID="{place}"/>' for place in outputs]
        transitions.append(f'<transition ID="{name}">{timing}{"".join(arcs)}</transition>')

    transition("fork", ["start"], [f"p{branch}-0" for branch in range(branches)])
    for branch in range(branches):
        places += [f"p{branch}-{step}" for step in range(steps + 1)]
        latest = 0
        for step in range(steps):
            least = dice.randint(1, 5)
            most = least + dice.randint(2, 10)
            latest += most
            timing = f'<property name="check.duration">PT{least}S..PT{most}S</property>'
            transition(f"t{branch}-{step}", [f"p{branch}-{step}"], [f"p{branch}-{step + 1}"], timing)
        deadline = max(deadline, latest)
    transition("join", [f"p{branch}-{steps}" for branch in range(branches)], ["end"])
    lines = [
        '<workflow xmlns="http://www.gridworkflow.org/gworkflowdl" ID="fork">',
        f'<property name="check.final">end</property><property name="check.deadline">PT{deadline}S</property>',
        '<place ID="start"><token><control>true</control></token></place>',
        *(f'<place ID="{place}"/>' for place in places),
        *transitions,
        "</workflow>",
    ]
    return "\n".join(lines)


def seconds(text: str) -> int:
    if found := re.fullmatch(r"PT(\d+)S", text):
        return int(found[1])
    raise ValueError(f"`{text}` is not in whole seconds")


def read_task_graph(text: str) -> TaskGraph:
    """Transitions that take no time are left out, and what follows them waits for what they wait for."""
    root = ElementTree.fromstring(text)
    transitions = root.findall("{*}transition")

    def stated(element: ElementTree.Element) -> dict[str, str]:
        return {child.attrib["name"]: child.text or "" for child in element.findall("{*}property")}

    def places(transition: ElementTree.Element, kind: str) -> list[str]:
        return [arc.attrib["placeID"] for arc in transition.findall(f"{{*}}{kind}Place")]

    taken = [place for transition in transitions for place in places(transition, "input")]
    given = [place for transition in transitions for place in places(transition, "output")]
    given += [place.attrib["ID"] for place in root.findall("{*}place") for _ in place.findall("{*}token")]
    kinds = {child.tag.rpartition("}")[2] for transition in transitions for child in transition}
    is_plain = kinds <= {"property", "inputPlace", "outputPlace"} and all(
        stated(transition).keys() <= {"check.duration"} for transition in transitions
    )
    if not is_plain or any(taken.count(place) > 1 or given.count(place) != 1 for place in taken):
        raise ValueError("the workflow is not a task graph")
    producers = {place: transition for transition in transitions for place in places(transition, "output")}
    timed = [transition for transition in transitions if stated(transition)]

    def awaited(transition: ElementTree.Element) -> set[int]:
        before = [producers[place] for place in places(transition, "input") if place in producers]
        return {job for other in before for job in ({timed.index(other)} if other in timed else awaited(other))}

    bounds = [stated(transition)["check.duration"].split("..") for transition in timed]
    jobs = [Job(seconds(ends[0]), seconds(ends[-1]), sorted(awaited(job))) for job, ends in zip(timed, bounds)]
    return TaskGraph(without_implied_waits(jobs), seconds(stated(root)["check.deadline"]))


def without_implied_waits(jobs: list[Job]) -> list[Job]:
    @functools.cache
    def ancestors(job: int) -> frozenset[int]:
        return frozenset(jobs[job].after).union(*map(ancestors, jobs[job].after))

    def direct(after: list[int]) -> list[int]:
        return [job for job in after if not any(job in ancestors(other) for other in after)]

    return [Job(job.least, job.most, direct(job.after)) for job in jobs]


def lanes_of(graph: TaskGraph, by_lane: bool) -> list[list[int]]:
    """With `by_lane`, a job goes on in the lane of the only job that it waits for, unless another job already does."""
    successor = {job.after[0]: index for index, job in enumerate(graph.jobs) if by_lane and len(job.after) == 1}
    lanes = [[job] for job in range(len(graph.jobs)) if job not in successor.values()]
    for lane in lanes:
        while lane[-1] in successor:
            lane.append(successor[lane[-1]])
    return lanes


def automata(graph: TaskGraph, deadline: int, by_lane: bool) -> str:
    """The label `late` can be reached if and only if the deadline can be missed.

    Each lane has one clock. It counts the ends that its first job waits for, and the last of them starts that job.
    An observer does the same for the last jobs. No variable is shared, so that local time applies.
    """
    lanes = lanes_of(graph, by_lane)
    lines = ["system:tasks", "event:arrive", *(f"event:end{job}" for job in range(len(graph.jobs)))]
    for lane in lanes:
        name, clock, waits = f"L{lane[0]}", f"x{lane[0]}", len(graph.jobs[lane[0]].after)
        lines += [f"process:{name}", f"clock:1:{clock}"]
        stops = [*(f"wait{count}" for count in range(waits)), *(f"run{job}" for job in lane), "done"]
        limits = [*[[]] * waits, *([f"invariant:{clock}<={graph.jobs[job].most}"] for job in lane), []]
        for stop, limit in zip(stops, limits):
            lines.append(f"location:{name}:{stop}{{{':'.join(['initial:'] * (stop == stops[0]) + limit)}}}")
        for index, (source, target) in enumerate(pairwise(stops)):
            job = lane[index - waits] if index >= waits else None
            guard = [] if job is None else [f"provided:{clock}>={graph.jobs[job].least}"]
            reset = [f"do:{clock}=0"] * target.startswith("run")
            event = "arrive" if job is None else f"end{job}"
            lines.append(f"edge:{name}:{source}:{target}:{event}{{{':'.join(guard + reset)}}}")
    last = [job for job in range(len(graph.jobs)) if not graph.followers(job)]
    lines += ["process:Observer", "clock:1:t", "location:Observer:wait0{initial:}"]
    lines += [f"location:Observer:wait{count}{{}}" for count in range(1, len(last))]
    lines += [f"edge:Observer:wait{count}:wait{count + 1}:arrive{{}}" for count in range(len(last) - 1)]
    lines += ["location:Observer:late{labels:late}"]
    lines += [f"edge:Observer:wait{len(last) - 1}:late:arrive{{provided:t>{deadline}}}"]
    for lane in lanes:
        for job in lane:
            told = [f"L{other}@arrive" for other in graph.followers(job) if other not in lane]
            told += ["Observer@arrive"] * (job in last)
            lines += [f"sync:L{lane[0]}@end{job}:{':'.join(told)}"] * bool(told)
    return "\n".join(lines) + "\n"
