"""Set-ups for Claude Code."""

from . import hooks
from .calls import COMMANDS, PATHS, add_calls
from .claude_keys import KEYS
from .setups import Dice, Json, Setup

FILES = [".claude/settings.json", ".claude/settings.local.json"]
HARMLESS: list[Json] = [
    {"model": "sonnet"},
    {"cleanupPeriodDays": 20},
    {"env": {"CI": "1"}},
    {"includeCoAuthoredBy": False},
    {"attribution": {"commit": ""}},
    {"sandbox": {"enabled": False}},
    {"comment": "Ask before changing"},
    {"disableAllHooks": True},
    {"disableAllHooks": False},
    {"allowManagedHooksOnly": True},
    {"allowManagedPermissionRulesOnly": True},
]


def command_rule(dice: Dice, command: str) -> str:
    words = command.split()
    start, last = " ".join(words[: dice.randint(1, len(words))]), words[-1]
    word = dice.choice(words[1:])
    usual = [f"{start}:*", f"{start} *", f"{start}*", command, f"{words[0]} * {last}", f"*{word}*"]
    odd = [
        *[
            start,
            f"* {last}",
            f"*{last}",
            f"{words[0]} * {word} *",
            f"{words[0]}*{word}*",
            f"* {word} *",
            f"{start} **",
        ],
        *[f"{start} :*", f"{words[0]} * {word}:*", f"{start}.*", f"sudo {start}:*", f"{command} | tail *", "sudo *"],
        *[f"true && {command}", f"{start} * > *", f"CI=1 {start} *", start.upper() + " *", f"{start}:*:*", "*"],
    ]
    return dice.mostly(["Bash(@)"], ["bash(@)", "Bash(@", "Bash (@)", "Shell(@)"], 0.04).replace(
        "@", dice.mostly(usual, odd, 0.3)
    )


def path_rule(dice: Dice, path: str) -> str:
    folder, _, name = path.rpartition("/")
    ending, folder = name.rpartition(".")[2], folder or name
    usual = [path, f"./{path}", f"/{path}", name, f"**/{name}", f"*.{ending}", f"**/*.{ending}", f"{folder}/**"]
    odd = [
        *[folder, f"{folder}/", f"{folder}/*", f"./{folder}/**", f"/{folder}/**", f"**/{folder}/**", f"{folder}/**/*"],
        *[f"{name[:4]}*", f"*{name[1:4]}*", f"{path[:-1]}?", f"*.{{{ending},key}}", path.upper(), f"//**/{name}"],
        *[f"~/{path}", f"!{name}", f"*/{name}", f"./**/{name}", f"./*.{ending}", f"{path}:*", "**", "*", "./**", "/**"],
    ]
    tool = dice.mostly(["Read", "Edit"], ["Write", "MultiEdit", "Grep", "read"], 0.1)
    return dice.mostly([f"{tool}({dice.mostly(usual, odd, 0.4)})"], [tool], 0.03)


def rule(dice: Dice, subject: str) -> str:
    return command_rule(dice, subject) if subject in COMMANDS else path_rule(dice, subject)


def permissions(dice: Dice, subjects: list[str]) -> Json:
    lists: Json = {}
    for subject in subjects + dice.choices(subjects, k=dice.randint(0, 3)):
        lists.setdefault(dice.mostly(["deny"], ["ask", "ask", "allow"], 0.35), []).append(rule(dice, subject))
    if dice.chance(0.04):
        dice.choice(list(lists.values())).append(dice.wrong_value())
    return lists


def hook_events(dice: Dice, setup: Setup, subjects: list[str]) -> Json:
    conditions = [rule(dice, subject).replace("Edit(", dice.choice(["Edit(", "Write("])) for subject in subjects]
    options: list[Json] = [{"if": condition} for condition in conditions * 2]
    options += [{"timeout": 20}, {"onFailure": "block"}, {"onFailure": "block"}, {"once": True}, {"shell": "bash"}]
    entries = hooks.groups(dice, setup, subjects, ["Bash", "Write", "Read"], options)
    return hooks.events(dice, "PreToolUse", entries, ["PostToolUse", "SessionStart", "PermissionRequest", "Stop"])


def with_any_value(dice: Dice, settings: Json) -> None:
    *parents, key = dice.choice(KEYS).split(".")
    for parent in parents:
        settings = settings.setdefault(parent, {})
    settings[key] = dice.wrong_value()


def make(dice: Dice, count: int) -> Setup:
    setup = Setup("claude")
    commands, paths = dice.sample(COMMANDS, 2), dice.sample(PATHS, dice.randint(1, 2))
    for file in dice.mostly([FILES[:1]], [FILES, FILES, FILES[1:]]):
        settings: Json = {}
        has_rules, has_hooks = dice.choice([(True, False)] * 3 + [(False, True), (True, True)])
        if has_rules:
            settings["permissions"] = permissions(dice, commands + paths)
        if has_hooks:
            settings["hooks"] = hook_events(dice, setup, commands + paths)
        if dice.chance(0.25):
            with_any_value(dice, settings)
        setup.files[file] = dice.saved(dice.mostly([{}], HARMLESS) | settings)
    add_calls(dice, setup, commands, paths, count, by_shell=0.6)
    return setup
