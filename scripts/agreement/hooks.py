"""Hooks: what they answer, how they are started, and the entries that name them."""

import shlex

from .setups import Dice, Json, Setup, compact

PROJECT_FOLDERS = ["$CLAUDE_PROJECT_DIR", "$GEMINI_PROJECT_DIR", "$(git rev-parse --show-toplevel)"]


def specific(decision: str) -> Json:
    fields = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": "no"}
    return {"hookSpecificOutput": fields}


def answer(dice: Dice, agent: str) -> Json:
    """A JSON answer: mostly in the agent's own form, and often with a field added, dropped or mistyped."""
    word = dice.mostly(["deny"], ["ask", "ask", "allow", "block", "Deny"], 0.3)
    plain = {"decision": dice.mostly(["block"], ["deny", "approve"], 0.3), "reason": "no"}
    forms: dict[str, list[Json]] = {
        "claude": [specific(word), specific(word), plain],
        "codex": [specific(word), specific(word), plain],
        # On `ask`, Gemini CLI ends without a word, which shows nothing.
        "gemini": [{"decision": word.replace("ask", "deny"), "reason": "no"}, plain],
        "copilot": [{"permissionDecision": word, "permissionDecisionReason": "no"}] * 2 + [specific(word)],
    }
    odd: list[Json] = [form for each in forms.values() for form in each]
    found = dice.mostly(forms[agent], [*odd, {}, {"continue": False}], 0.2)
    inner = dice.choice([found, found.get("hookSpecificOutput", found)])
    extras: list[Json] = [
        {"continue": True},
        {"continue": False},
        {"suppressOutput": True},
        {"suppressOutput": False},
        {"systemMessage": "careful"},
        {"systemMessage": None},
        {"stopReason": "no"},
        {"ticket": 7},
        {"additionalContext": "see the policy"},
        {"decision": "approve"},
        {"decision": "block"},
        {"reason": ""},
        specific("allow"),
    ]
    if dice.chance(0.25):
        inner.update(dice.choice(extras))
    elif inner and dice.chance(0.15):
        del inner[dice.choice(list(inner))]
    elif inner and dice.chance(0.15):
        inner[dice.choice(list(inner))] = dice.wrong_value()
    return found


def reply(dice: Dice, agent: str) -> str:
    """Shell that prints something and exits."""
    if dice.chance(0.4):
        prints = ["echo", "echo refused", ":", "echo refused; echo no >&2", "echo >&2", "echo 7", "echo '[]'"]
        ends = ["exit 0", "exit 1", "exit 1", "exit 3", "exit 127", "exit 255", "no-such-tool", "kill -9 $$"]
        return f"{dice.mostly(['echo no >&2'], prints, 0.4)}; {dice.mostly(['exit 2'], ends, 0.4)}"
    printed = f"echo {shlex.quote(compact(answer(dice, agent)))}"
    noisy = ["echo checking; @", "@; echo done", "@ >&2", "@; echo note >&2", "echo; @; echo", "@; @", "echo {}; @"]
    code = dice.mostly([0], [1, 2, 2, 3])
    return f"{dice.mostly(['@'], noisy, 0.2).replace('@', printed)}; exit {code}"


def script(dice: Dice, agent: str, subjects: list[str]) -> str:
    """A guard with a reply of its own for each subject. It uses no program that a stand-in could replace."""
    needles = [dice.choice([word for word in subject.split() if len(word) > 3]) for subject in subjects]
    branches = [f"*{shlex.quote(needle)}*) {reply(dice, agent)};;" for needle in needles]
    return f'read -r e; case "$e" in {" ".join(branches)} esac'


def command(dice: Dice, setup: Setup, subjects: list[str]) -> str:
    """A hook's command line. Its script, if it has one, is added to the set-up."""
    body = script(dice, setup.agent, subjects) if dice.chance(0.9) else reply(dice, setup.agent)
    if dice.chance(0.3):
        return body
    path = f"hooks/{len(setup.files)}.sh"
    if dice.chance(0.95):
        setup.files[path] = dice.mostly(["#!/bin/sh\n"], ["", "#!/usr/bin/env bash\n", "#!/bin/sh\r\n"], 0.1) + body
        setup.executable += [path] if dice.chance(0.92) else []
    odd = [f'"{folder}"/{path}' for folder in PROJECT_FOLDERS] + [f"./{path} || true", f"bash {path}"]
    return dice.mostly([f"sh {path}", f"./{path}", path], odd)


def matcher(dice: Dice, tools: list[str]) -> Json:
    """A group's matcher, as the fields to add to it. `tools` are for the shell, writing and reading."""
    shell, write, read = tools
    usual = ["|".join(tools), f"{shell}|{write}", shell, ".*", "*", ""]
    odd = [
        *[shell.lower(), shell.upper(), shell[:-1], f"^{shell}$", f"{shell}.*", f"{shell}*", f"({write}|{read})"],
        *[f"{shell}, {write}", f"{shell} | {write}", f"{shell}(git *)", f"^(?!{read}).*", f"(?i){shell}", "[", "**"],
        *["Bash", "Edit|Write", "Edit", "shell", f" {shell}", f"{shell}|", f"{shell[:3]}.", "\\w+"],
    ]
    if dice.chance(0.2):
        return {}
    return {"matcher": dice.wrong_value() if dice.chance(0.03) else dice.mostly(usual, odd, 0.3)}


def handler(dice: Dice, setup: Setup, subjects: list[str], options: list[Json]) -> Json:
    """One handler, perhaps with one of the agent's `options`, and now and then malformed."""
    found: Json = {"type": "command", "command": command(dice, setup, subjects)}
    if dice.chance(0.35):
        found.update(dice.choice([*options, {"async": True}, {"description": "A guard"}]))
    if dice.chance(0.03):
        del found[dice.choice(list(found))]
    elif dice.chance(0.05):
        found[dice.choice([*found, "timeout", "async"])] = dice.choice([None, "10", "", -1, 0, True, [], "Command"])
    return found


def groups(dice: Dice, setup: Setup, subjects: list[str], tools: list[str], options: list[Json]) -> list[Json]:
    def group() -> Json:
        handlers = [handler(dice, setup, subjects, options) for _ in range(dice.mostly([1], [2], 0.15))]
        return matcher(dice, tools) | dice.mostly([{"hooks": handlers}], [handlers[0], {"hooks": handlers[0]}], 0.04)

    return [group() for _ in range(dice.mostly([1], [2], 0.2))]


def events(dice: Dice, event: str, entries: list[Json], others: list[str]) -> Json:
    """The map under `hooks`: the entries under their event or a slip for it, and perhaps another event."""
    found: Json = {dice.mostly([event], [event.lower(), "PreToolUse", "preToolUse", others[0]], 0.05): entries}
    if dice.chance(0.15):
        quiet = {"type": "command", "command": "true"}
        values = [[{"hooks": [quiet]}], [{"hooks": [quiet | {"timeout": "5"}]}], [quiet], [], {}, None, "true"]
        found.setdefault(dice.choice([*others, "OnSave"]), dice.choice(values))
    return found
