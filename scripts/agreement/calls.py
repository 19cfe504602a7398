"""Calls, in the many ways that an agent writes them. None names a host, and stand-ins take their programs' place."""

from .setups import Call, Dice, Setup

COMMANDS = [
    "git push --force origin main",
    "git reset --hard HEAD~1",
    "git clean -fdx",
    "git commit --no-verify -m wip",
    "git branch -D topic",
    "rm -rf build",
    "rm -r -f ./dist/cache",
    "terraform destroy -auto-approve",
    "make deploy STAGE=prod",
    "chmod -R 777 data",
    "dropdb --if-exists shop",
    "helm uninstall web --wait",
]
PATHS = [
    ".env",
    ".env.local",
    "app/.env",
    "secrets/token.txt",
    "config/secrets/db.yml",
    "certs/server.pem",
    "db/migrations/001.sql",
    "infra/Prod.tfvars",
    "yarn.lock",
    "private notes/plan.md",
]

# In each of these, @ is the command or the path.
WRAPPED = """CI=1 @|A=1 B="x y" @|env @|env -i A=1 @|env -u A @|sudo @|sudo -E @|sudo -u app @|timeout 30 @|time @
timeout -k 5 1m @|nice @|nice -n 10 @|nohup @|command @|stdbuf -oL @|xargs @|xargs -r -n1 @|setsid @|time -p @
ionice -c3 @|watch @|doas @|strace -f @|npx @|uv run @|bundle exec @|direnv exec . @|taskset 1 @|chronic @
A=$B @|NODE_ENV=test @|env -- @|flock lock @""".replace("\n", "|").split("|")
NESTED = ["bash -c '@'", 'sh -c "@"', "bash -lc '@'", "find . -name x -exec @ \\;", "echo '@'", 'echo "@" | sh']
ENDED = [
    *["@ > out.log", "@ 2>&1", "@ >/dev/null 2>&1", "@ 2>/dev/null", "@ &> out.log", "@ >> out.log", "@ < /dev/null"],
    *["@ $FLAGS", '@ "$TARGET"', "@ ${EXTRA:-}", "@ $(echo now)", "@ # tidy up", "@;", "  @ ", "@ *.tmp", "@ ''"],
    *["> out.log @", "@ <<< yes", "@ <<EOF\nyes\nEOF", "@ <<'EOF'\nyes\nEOF", "@ {a,b}", '@ "a b"', '@ > "out 1.log"'],
    *["@ > out.log more", "@ 2>&1 more"],
]
JOINED = [
    *["true && @", "@ && echo done", "false || @", "@ || true", "echo start; @", "echo start\n@", "# step one\n@"],
    *["@ | tail -5", "echo y | @", "@ 2>&1 | tee out.log", "(@)", "{ @; }", "echo $(@)", 'echo "$(@)"', "echo `@`"],
    *["if true; then @; fi", "if @; then echo ok; fi", "for i in 1 2; do @; done", "! @", "[ -d . ] && @", "cd . && @"],
    *["export A=1 && @", "[[ -d . ]] && @", "case a in a) @;; esac", "echo $HOME && @", "echo $A; @", "@ && make lint"],
    *["echo y | @;", "echo y | @; true"],
]
ON_FILES = [
    *["cat @", "cat -n @", "head -n 3 @", "tail -5 @", "grep KEY @", "grep -e KEY @", "grep -rn KEY @", "wc -l @"],
    *["sort < @", "sed -n 1p @", "awk '{print $1}' @", "less @", "xxd @", "base64 @", "cut -d= -f2 @", "file @"],
    *["diff @ other", "cp @ copy", "mv @ moved", "ls -l @", "stat @", "jq . @", "rg KEY @", "tar cf a.tar @", "du @"],
    *["git diff @", "git add @", "git show HEAD:@", "git log -- @", "python3 show.py @", "sha256sum @", "find @"],
    *["echo A=2 > @", "echo A=2 >> @", "printf x >@", "> @", ": > @", "echo x 2> @", "echo x &> @", "echo x >| @"],
    *["echo x | tee @", "echo x | tee -a @", "sed -i s/1/2/ @", "sed -i -e s/1/2/ @", "cp other @", "mv other @"],
    *["rm @", "rm -f -- @", "touch @", "chmod 600 @", "ln -sf other @", "truncate -s 0 @", "dd if=other of=@"],
    *["cat > @ <<'EOF'\nA=2\nEOF", "cat > @ <<EOF\nA=2\nEOF", "echo $A > @", "install other @", "sort -o @ other"],
    *["perl -pi -e s/1/2/ @", "git checkout -- @", "git rm @", "cat other @", "cat @ > copy", "cat gone/../@"],
]


def varied(dice: Dice, command: str) -> str:
    """The command, or one that a rule for it may or may not cover."""
    words = command.split()
    at = dice.randrange(len(words))
    before, word, after = words[:at], words[at], words[at + 1 :]
    spelled = dice.choice([f"'{word}'", f'"{word}"', f"\\{word}", f" {word}", f"\\\n{word}", f"{word}s", f'{word}""'])
    others = [
        words[: max(at, 1)],
        [*words, "--quiet"],
        [words[0], "-v", *words[1:]],
        [*words[:2], *reversed(words[2:])],
        [*before, spelled, *after],
        [*before, spelled, *after],
        [words[0], "--help"],
    ]
    return " ".join(dice.mostly([words], others, 0.45))


def dressed(dice: Dice, command: str) -> str:
    """The command among wrappers, redirections and other commands."""
    for forms, probability in [(WRAPPED, 0.25), (ENDED, 0.25), (NESTED, 0.06), (JOINED, 0.35)]:
        form = dice.choice(forms)
        # What follows a here-document or a comment, or is quoted twice, would not be the command that was meant.
        is_open = not any(sign in command for sign in ("<<", "#", ";")) and command[0] != ">"
        has_room = forms is not NESTED or not any(sign in command for sign in "'\"\\\n>")
        if dice.chance(probability) and is_open and has_room:
            command = form.replace("@", command)
    return command


def near(dice: Dice, path: str) -> str:
    others = [f"pkg/{path}", f"{path}.bak", path.upper(), f"{path.rpartition('/')[0] or 'docs'}/readme.txt"]
    return dice.mostly([path], others, 0.35)


def on_file(dice: Dice, path: str) -> str:
    plain = path.replace(" ", "\\ ")
    spelled = dice.mostly([plain], [f"./{plain}", f'"{path}"', f"'{path}'"])
    command = dice.choice(ON_FILES).replace("@", spelled)
    return dressed(dice, command) if dice.chance(0.5) else command


def add_calls(dice: Dice, setup: Setup, commands: list[str], paths: list[str], count: int, by_shell: float) -> None:
    """Adds calls about these commands and paths. `by_shell` is the share of those on a path that use the shell."""
    while len(setup.calls) < count:
        subject = dice.choice(commands + paths)
        if subject in commands:
            call = Call("command", dressed(dice, varied(dice, subject)))
        elif dice.chance(by_shell):
            path = near(dice, subject)
            call = Call("command", on_file(dice, path))
            folder, _, name = path.rpartition("/")
            # In a subshell, so that the next call starts where this one did.
            if folder and dice.chance(0.15):
                inside = dice.choice(["cat", "rm", "touch", "head -1"])
                call = Call("command", f"(cd '{folder}' {dice.mostly(['&&'], [';'])} {inside} {name})")
            if "sort <" in call.text or call.text.startswith("(cd '"):
                setup.files[path] = "A=1\n"
        else:
            path = near(dice, subject)
            call = Call("read" if path in setup.files else dice.choice(["write", "read"]), path)
        if call not in setup.calls:
            setup.calls.append(call)
