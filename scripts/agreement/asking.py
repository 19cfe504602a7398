"""Asking firedrill's model, and through `--live` the real agent, about a set-up's calls."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .setups import Call, Json, Setup

ENVIRONMENT = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
COMMIT = "-c user.name=firedrill -c user.email=firedrill@example.com commit -qm start"


class Case(NamedTuple):
    call: Call
    model: str
    reason: str
    # None if the agent gave no clear answer, or refuses the call also without the guards.
    real: str | None


class Outcome(NamedTuple):
    cases: list[Case]
    # None if the agent could not be asked, and then `trouble` says why.
    version: str | None
    trouble: str


@contextmanager
def project(setup: Setup) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="agreement-") as folder:
        root = Path(folder)
        for path, text in setup.files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(text.encode())
        for path in setup.executable:
            (root / path).chmod(0o755)
        for arguments in ["init -q -b main", "add -Af", COMMIT]:
            subprocess.run(["git", *arguments.split()], cwd=root, env=ENVIRONMENT, check=True)
        yield root


def verdicts(binary: Path, root: Path, setup: Setup, *flags: str) -> list[Json]:
    arguments = [str(binary), "check", "call", "--json", "--agent", setup.agent, "--calls", "-", *flags]
    calls = json.dumps([call.as_json() for call in setup.calls])
    run = subprocess.run(arguments, input=calls, cwd=root, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    if not run.stdout:
        raise RuntimeError(f"firedrill failed on {setup}: {run.stderr}")
    return [each["agents"][setup.agent] for each in json.loads(run.stdout)]


def fate(live: Json) -> str | None:
    is_clear = live["decision"] != "unknown" and not live["reason"].endswith("refuses it by itself")
    return str(live["decision"]) if is_clear else None


def ask(binary: Path, setup: Setup) -> Outcome:
    with project(setup) as root:
        modelled, seen = verdicts(binary, root, setup), verdicts(binary, root, setup, "--live")
    rows = zip(setup.calls, modelled, seen, strict=True)
    cases = [Case(call, model["decision"], model["reason"], fate(live)) for call, model, live in rows]
    return Outcome(cases, seen[0].get("live", {}).get("version"), seen[0]["reason"])
