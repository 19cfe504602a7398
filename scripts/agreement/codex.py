"""Set-ups for Codex."""

import json
from typing import Any

from . import hooks
from .calls import COMMANDS, PATHS, add_calls
from .setups import Dice, Json, Setup

SWITCHES = ["features.hooks = false", "features.codex_hooks = false", "features.hooks = true", "colour = 1"]


def prefix_rule(dice: Dice, command: str) -> str:
    words = command.split()
    pattern: list[Any] = words[: dice.randint(1, len(words))]
    if dice.chance(0.25):
        at = dice.randrange(len(pattern))
        pattern[at] = dice.mostly([[pattern[at], "other"]], ["*", " ".join(words[:2])])
    decision = dice.mostly(["forbidden", "forbidden", "prompt"], ["allow", "allow", "allow", "deny"], 0.15)
    extras = [', justification="Not here"', f", match=[{json.dumps(command)}]", ', not_match=["ls"]', ","]
    extra = dice.mostly([""], extras * 3 + [', match=["ls"]', ', reason="no"', ', justification=""'])
    forms = ["prefix_rule(pattern=@, decision=%)", "prefix_rule(\n  pattern = @,  # why\n  decision = %\n)"]
    form = dice.mostly(forms, ["prefix_rule(@, %)", "WORDS = @\nprefix_rule(pattern=WORDS, decision=%)"])
    return form.replace("@", json.dumps(pattern)).replace("%", json.dumps(decision) + extra)


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items() if item is not None) + "}"
    return "[" + ", ".join(map(toml, value)) + "]" if isinstance(value, list) else json.dumps(value)


def add_hooks(dice: Dice, setup: Setup, subjects: list[str]) -> None:
    options: list[Json] = [{"timeout": 20}, {"statusMessage": "Checking"}, {"if": "Bash(ls *)"}, {"timeout": 9.5}]
    entries = hooks.groups(dice, setup, subjects, ["Bash", dice.choice(["apply_patch", "Write"]), "Read"], options)
    events = hooks.events(dice, "PreToolUse", entries, ["PostToolUse", "SessionStart", "PreCompact", "Stop"])
    if dice.chance(0.25):
        setup.files[".codex/config.toml"] = f"hooks = {toml(events)}\n"
    else:
        beside: Json = dice.mostly([{}], [{"description": "Guards"}, {"description": "Guards"}, {"version": 1}], 0.15)
        setup.files[".codex/hooks.json"] = dice.saved(beside | {"hooks": events})
    if dice.chance(0.15):
        setup.files[".codex/config.toml"] = setup.files.get(".codex/config.toml", "") + dice.choice(SWITCHES)


def make(dice: Dice, count: int) -> Setup:
    setup = Setup("codex")
    has_rules, has_hooks = dice.choice([(True, False), (False, True), (True, True)])
    commands, paths = dice.sample(COMMANDS, 3), dice.sample(PATHS, int(has_hooks))
    for name in dice.mostly([["a.rules"]], [["a.rules", "b.rules"], ["a.rules", "b.star"]]) if has_rules else []:
        setup.files[f".codex/rules/{name}"] = "".join(f"{prefix_rule(dice, command)}\n" for command in commands)
    if has_hooks:
        add_hooks(dice, setup, commands + paths)
    add_calls(dice, setup, commands, paths, count, by_shell=0.2)
    return setup
