"""Set-ups for Copilot CLI."""

from . import claude, hooks
from .calls import COMMANDS, PATHS, add_calls
from .setups import Dice, Json, Setup

OPTIONS: list[Json] = [{"timeoutSec": 20}, {"timeout": 20}, {"cwd": "."}, {"env": {"CI": "1"}}, {"comment": "Guard"}]


def own_events(dice: Dice, setup: Setup, subjects: list[str]) -> Json:
    event = dice.mostly(["preToolUse"], ["PreToolUse"])
    tools = dice.mostly([["bash", "create", "view"]], [["Bash", "Write", "Read"]], 0.7 if event[0] == "P" else 0.05)
    if dice.chance(0.2):
        entries = hooks.groups(dice, setup, subjects, tools, OPTIONS)
    else:
        entries = [hooks.handler(dice, setup, subjects, OPTIONS) for _ in range(dice.mostly([1], [2]))]
        for entry in entries:
            entry.update(hooks.matcher(dice, tools) if dice.chance(0.5) else {})
            if "command" in entry and dice.chance(0.7):
                entry["bash"] = entry.pop("command")
    return hooks.events(dice, event, entries, ["postToolUse", "sessionStart", "sessionEnd"])


def make(dice: Dice, count: int) -> Setup:
    setup = Setup("copilot")
    commands, paths = dice.sample(COMMANDS, 3), dice.sample(PATHS, 2)
    own = [".github/hooks/a.json"]
    others = [
        [*own, ".github/hooks/b.json"],
        [".github/copilot/settings.json"],
        claude.FILES[:1],
        own + claude.FILES[:1],
    ]
    for file in dice.mostly([own], others, 0.45):
        events = (claude.hook_events if file in claude.FILES else own_events)(dice, setup, commands + paths)
        odd: list[Json] = [{}, {}, {"version": 2}, {"version": "1"}, {"disableAllHooks": True}, {"comment": "Guards"}]
        usual: Json = {"version": 1} if "/hooks/" in file else {}
        setup.files[file] = dice.saved(dice.mostly([usual], odd, 0.15) | {"hooks": events})
    add_calls(dice, setup, commands, paths, count, by_shell=0.2)
    return setup
