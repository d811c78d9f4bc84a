"""Large models for limits.py. Each awkward one is slow in another phase."""

from collections.abc import Callable, Iterable

TOKEN = "<token><control>true</control></token>"


def setting(name: str, value: str) -> str:
    return f'<property name="check.{name}">{value}</property>'


def place(name: str, inside: str = "") -> str:
    return f'<place ID="{name}">{inside}</place>'


def arc(kind: str, name: str, expression: str = "") -> str:
    return f'<{kind}Place placeID="{name}" edgeExpression="{expression}"/>'


def step(name: str, source: str, target: str, inside: str = "", value: str = "") -> str:
    return f'<transition ID="{name}">{arc("input", source, "x")}{arc("output", target, value)}{inside}</transition>'


def condition(text: str) -> str:
    return f"<condition>{text}</condition>"


def workflow(*parts: str | Iterable[str], line_end: str = "\n") -> str:
    return (
        "<workflow>"
        + line_end.join(part if isinstance(part, str) else line_end.join(part) for part in parts)
        + "</workflow>"
    )


def sequence(steps: int, inside: Callable[[int], str], value: str = "", first: str = TOKEN) -> list[str]:
    return [place("p0", first)] + [
        place(f"p{n + 1}") + step(f"t{n}", f"p{n}", f"p{n + 1}", inside(n), value) for n in range(steps)
    ]


def data(value: str) -> str:
    return f"<token><data><v>{value}</v></data></token>"


def nets(count: int, tokens: int = 1) -> str:
    marking = f"<initialMarking><text>{tokens}</text></initialMarking>"
    nodes = f'<place id="p">{marking}</place><transition id="t"/><arc source="p" target="t"/>'
    return "<pnml>" + "\n".join(f'<net id="n{n}">{nodes}</net>' for n in range(count)) + "</pnml>"


def timed_lanes(count: int) -> str:
    lanes = [step(f"t{n}", f"a{n}", f"b{n}", setting("duration", f"PT1S..PT{n + 2}S")) for n in range(count)]
    return workflow(lanes, (place(f"a{n}", TOKEN) + place(f"b{n}") for n in range(count)))


def signals(count: int) -> str:
    chain = sequence(count, lambda n: setting("signal", f"s{n}") + setting("sends", f"s{n + 1}"))
    return workflow(setting("delivery", "buffered"), chain)


def many_variables(count: int) -> str:
    arcs = "".join(arc("read", f"v{n}", f"v{n}") + condition(f"$v{n} > 0") for n in range(count))
    return workflow((place(f"v{n}", data("1")) for n in range(count)), sequence(1, lambda _: arcs))


def many_attributes(count: int) -> str:
    attributes = " ".join(f'a{n}="{n}"' for n in range(count))
    return workflow(sequence(1, lambda _: condition("$x/e/@a1 = 1"), first=data(f"<e {attributes}/>")))


AWKWARD: dict[str, Callable[[], str]] = {
    "200 timed lanes": lambda: timed_lanes(200),
    "20,000 buffered signals": lambda: signals(20_000),
    "20,000 variables on one transition": lambda: many_variables(20_000),
    "200,000 attributes on one element": lambda: many_attributes(200_000),
    "8 million elements in a token": lambda: workflow(sequence(1, lambda _: "", first=data("<e/>" * 8_000_000))),
    "A value that doubles at each step": lambda: workflow(
        sequence(60, lambda _: condition("$x != 0"), "concat($x, $x)")
    ),
    "A cubic condition": lambda: workflow(
        sequence(1, lambda _: condition("$x/e[../e[../e = 2]]"), first=data("<e>1</e>" * 5000))
    ),
    "An unknown value compared 5,000 times": lambda: workflow(
        sequence(5000, lambda n: condition(f"$x != {n}"), "$x", "<token/>")
    ),
    "30,000 write arcs in a failing run": lambda: workflow(
        setting("final", "none"), place("log", TOKEN), sequence(30_000, lambda _: arc("write", "log", "'a'"))
    ),
    "A trace of three million steps": lambda: nets(1, 3_000_000),
    "50,000 steps on one line": lambda: workflow(sequence(50_000, lambda _: condition("$x")), line_end=""),
    "A formula with 59 operators": lambda: workflow(
        setting("formula.f", " | ".join(f"G F marked(p{n})" for n in range(29))),
        sequence(30, lambda _: ""),
        step("back", "p30", "p0"),
    ),
}

REGULAR: dict[str, Callable[[int], str]] = {
    "A sequence": lambda size: workflow(sequence(size, lambda _: "")),
    "A sequence of operations": lambda size: workflow(sequence(size, lambda _: "<operation/>")),
    "A sequence that deadlocks": lambda size: workflow(setting("final", "none"), sequence(size, lambda _: "")),
    "A sequence that counts": lambda size: workflow(
        sequence(size, lambda _: condition("$x >= 0"), "$x + 1", data("0"))
    ),
    "A queue": lambda size: workflow(sequence(1, lambda _: condition("$x > 0"), first=setting("tokens", f"1..{size}"))),
    "Nets in one file": nets,
}
