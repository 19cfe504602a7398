"""Set-ups for Gemini CLI."""

from . import hooks
from .calls import COMMANDS, PATHS, add_calls
from .setups import Dice, Json, Setup

TOOLS = ["run_shell_command", "write_file", "read_file"]


def other_settings(dice: Dice, command: str) -> Json:
    narrowed = f"run_shell_command({' '.join(command.split()[: dice.randint(1, 2)])})"
    tool = dice.choice([*TOOLS, "ShellTool", "WriteFileTool", "Bash", narrowed])
    choices: list[Json] = [
        {"hooksConfig": {"enabled": dice.choice([False, True, "false", 0])}},
        {"hooksConfig": {"disabled": dice.choice([["guard"], ["other"]])}},
        {"tools": {"exclude": [tool]}},
        {"tools": {"exclude": [tool]}},
        {"tools": {"core": dice.sample(TOOLS, 2)}},
        {"tools": {"core": [*TOOLS[1:], narrowed]}},
        {"tools": {"allowed": [dice.choice([tool, narrowed]), "run_shell_command(echo)"]}},
        {"tools": {"confirmationRequired": [tool]}},
        {"excludeTools": [tool]},
        {"general": {"vimMode": dice.wrong_value()}},
        {"comment": "Ask before changing"},
    ]
    return dice.mostly([{}], choices, 0.45)


def make(dice: Dice, count: int) -> Setup:
    setup = Setup("gemini")
    commands, paths = dice.sample(COMMANDS, 3), dice.sample(PATHS, 2)
    options: list[Json] = [{"timeout": 20000}, {"name": "guard"}, {"name": "guard"}, {"env": {"CI": "1"}}]
    entries = hooks.groups(dice, setup, commands + paths, TOOLS, options)
    if dice.chance(0.15):
        entries[0]["sequential"] = True
    events = hooks.events(dice, "BeforeTool", entries, ["AfterTool", "SessionStart", "BeforeModel"])
    setup.files[".gemini/settings.json"] = dice.saved(other_settings(dice, commands[0]) | {"hooks": events})
    add_calls(dice, setup, commands, paths, count, by_shell=0.2)
    return setup
