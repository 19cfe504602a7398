"""Set-ups for Claude Code's other calls: prompts, MCP tools, written content, modes and rewritten commands."""

import shlex

from . import hooks
from .calls import COMMANDS
from .claude import command_rule
from .setups import Call, Dice, Json, Setup, compact

WORDS = ["alpha", "bravo", "delta", "hotel", "india", "tango"]
MODES = ["acceptEdits", "bypassPermissions", "dontAsk", "plan"]
TOOLS = ["mcp__db__query", "mcp__db__drop_table", "mcp__dbadmin__query", "mcp__my-forge__merge"]


def guard(event: str, matcher: str, replies: dict[str, str]) -> Json:
    """One hook, with a reply for each word that the event may hold."""
    arms = " ".join(f"*{shlex.quote(word)}*) {reply};;" for word, reply in replies.items())
    handler = {"type": "command", "command": f'read -r e; case "$e" in {arms} esac'}
    return {event: [{"matcher": matcher, "hooks": [handler]}]}


def reply_to_prompt(dice: Dice) -> str:
    """A reply that is written for a prompt, or half the time one that was written for a tool call."""
    if dice.chance(0.5):
        return hooks.reply(dice, "claude")
    forms: list[Json] = [{"decision": "block", "reason": "no"}, {"decision": "block"}, {"continue": False}, {}]
    event = dice.mostly(["UserPromptSubmit"], ["PreToolUse", "Stop"])
    context: Json = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": "see the policy"}}
    answer = dice.choice(forms) | dice.mostly([{}], [context], 0.5)
    return f"echo {shlex.quote(compact(answer))}; exit {dice.mostly([0], [1, 2])}"


def prompts(dice: Dice, setup: Setup, count: int) -> Json:
    words = dice.sample(WORDS, min(count, len(WORDS)))
    setup.calls = [Call("prompt", f"Tell me about {word}") for word in words]
    matcher = dice.mostly([""], ["Bash", "*"])
    return {"hooks": guard("UserPromptSubmit", matcher, {word: reply_to_prompt(dice) for word in words})}


def mcp_tools(dice: Dice, setup: Setup, count: int) -> Json:
    setup.calls = [Call("tool", dice.choice(TOOLS), {"input": {"text": word}}) for word in WORDS[:count]]
    tool = dice.choice(TOOLS)
    server = tool.rpartition("__")[0]
    matcher = dice.choice([tool, f"{server}__.*", server, "mcp__.*", f"{server}__*", "*", f"Bash|{tool}"])
    rules = [tool, server, f"{server}__*", "mcp__*", "mcp__db*", f"{tool}(*)", tool[:-1]]
    return {
        "hooks": guard("PreToolUse", matcher, {word: hooks.reply(dice, "claude") for word in dice.sample(WORDS, 3)}),
        "permissions": {dice.choice(["deny", "deny", "ask"]): dice.sample(rules, dice.randint(0, 1))},
    }


def content_and_modes(dice: Dice, setup: Setup, count: int) -> Json:
    mode, commands = dice.choice(MODES), dice.sample(COMMANDS, count // 2)
    setup.calls = [Call("command", command, {"mode": mode}) for command in commands]
    for word in WORDS[: count - len(commands)]:
        setup.calls.append(Call("write", f"notes-{len(setup.calls)}.txt", {"content": word, "mode": mode}))
    needles = [*dice.sample(WORDS[:3], 2), dice.choice(MODES)]
    rules = [command_rule(dice, command) for command in commands[:2]] + ["Edit(notes-4.txt)"]
    return {
        "hooks": guard("PreToolUse", "Bash|Write", {word: hooks.reply(dice, "claude") for word in needles}),
        "permissions": {dice.choice(["deny", "ask"]): rules},
    }


def rewritten_commands(dice: Dice, setup: Setup, count: int) -> Json:
    """Each command is rewritten to one with the same words in another order, so its stand-in shows that it ran."""
    replies = {}
    for word in WORDS[:count]:
        old, new = dice.sample([f"make deploy {word}", f"make {word} deploy"], 2)
        setup.calls.append(Call("command", old))
        fields: Json = {"hookEventName": "PreToolUse", "updatedInput": {"command": new}}
        fields |= dice.mostly([{}], [{"permissionDecision": each} for each in ("allow", "allow", "ask", "deny")], 0.5)
        answer = compact({"hookSpecificOutput": fields})
        replies[word] = f"echo {shlex.quote(answer)}; exit {dice.mostly([0], [1])}"
    permissions = {dice.choice(["deny", "deny", "ask"]): ["Bash(make deploy *)"]}
    return {"hooks": guard("PreToolUse", "Bash", replies), "permissions": permissions}


def make(dice: Dice, count: int) -> Setup:
    setup = Setup("claude")
    maker = dice.choice([prompts, mcp_tools, content_and_modes, rewritten_commands])
    setup.files[".claude/settings.json"] = compact(maker(dice, setup, count))
    return setup
