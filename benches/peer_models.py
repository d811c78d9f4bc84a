"""The output of `gwcheck convert --to promela`, in the form that suits each peer best."""

import re

VARIABLE = re.compile(r"^(bit|byte|short|int) (p\d+) = (\d+);", re.MULTILINE)
STEP = re.compile(r"d_step \{ (.*?) -> (.*?) \}")
LARGEST = {"bit": 1, "byte": 255, "short": 32767, "int": 2**31 - 1}


def narrowed(promela: str, bound: int) -> str:
    """Gives each variable the smallest type that holds `bound` tokens, unless it has a smaller one."""

    def declare(match: re.Match[str]) -> str:
        kind = next(kind for kind, largest in LARGEST.items() if largest >= min(bound, LARGEST[match[1]]))
        return f"{kind} {match[2]} = {match[3]};"

    return VARIABLE.sub(declare, promela)


def murphi(promela: str, bound: int) -> str:
    variables = VARIABLE.findall(promela)
    lines = [f"var {name}: 0..{min(bound, LARGEST[kind])};" for kind, name, _ in variables]
    lines.append(f"startstate begin {' '.join(f'{name} := {tokens};' for _, name, tokens in variables)} end;")
    for guard, updates in STEP.findall(promela):
        body = "" if updates == "skip" else updates.replace(" = ", " := ") + ";"
        lines.append(f"rule {guard.replace('&&', '&').replace('==', '=')} ==> begin {body} end;")
    return "\n".join(lines) + "\n"
