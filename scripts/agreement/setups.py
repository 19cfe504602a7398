"""A project with guards, the calls to try in it, and the dice that make one."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
Json = dict[str, Any]


class Call(NamedTuple):
    kind: str  # command, write, read, tool or prompt
    text: str
    # Further keys of the call, such as `content`, `input` and `mode`.
    extras: Json | None = None

    def as_json(self) -> Json:
        return {self.kind: self.text} | (self.extras or {})


@dataclass
class Setup:
    agent: str
    files: dict[str, str] = field(default_factory=dict)
    executable: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def mostly(self, usual: Sequence[T], odd: Sequence[T], probability: float = 0.25) -> T:
        """One of `usual`, or with this probability one of `odd`."""
        return self.choice(odd if self.chance(probability) else usual)

    def wrong_value(self) -> Any:
        """A value of any type, which is therefore wrong for most keys."""
        return self.choice([True, False, "true", "30", "", "on", 30, 0, -1, 0.5, None, [], ["a"], [1], {}, {"a": 1}])

    def saved(self, settings: Json) -> str:
        """The text of a JSON file, now and then with what an editor or a hurried hand leaves in it."""
        text = compact(settings)
        slips = [f"\ufeff{text}", f"// Guards\n{text}", f"/* Guards */{text}", f"{text[:-1]},}}", f"\r\n{text}\r\n"]
        return self.mostly([text], [*slips, text[:-1]], 0.06)


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
