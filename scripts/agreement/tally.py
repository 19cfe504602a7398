"""Comparing the answers, and the table of how often they agree."""

from collections import Counter

from .asking import Case

COMPARED = ["Agree", "False passes", "False alarms"]
COLUMNS = ["Set-ups", "Compared", "Stopped", *COMPARED, "Unknown", "Unclear"]


def label(case: Case) -> str:
    """A call that is held for a person is stopped, like one that is blocked."""
    if case.model == "unknown":
        return "Unknown"
    if case.real is None:
        return "Unclear"
    if (case.model == "ran") == (case.real == "ran"):
        return "Agree"
    return "False passes" if case.real == "ran" else "False alarms"


def counted(cases: list[Case]) -> Counter[str]:
    compared = [case for case in cases if label(case) in COMPARED]
    stopped = sum(case.real != "ran" for case in compared)
    return Counter(map(label, cases)) + Counter({"Set-ups": 1, "Compared": len(compared), "Stopped": stopped})


def table(counts: dict[str, Counter[str]]) -> str:
    rows = [*sorted(counts.items()), ("All", sum(counts.values(), Counter[str]()))]
    lines = [["Agent", *COLUMNS], ["---"] + ["--:"] * len(COLUMNS)]
    lines += [[name, *(str(row[column]) for column in COLUMNS)] for name, row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
