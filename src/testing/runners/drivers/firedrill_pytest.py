"""A pytest plugin that collects once, records which tests reach each switch, and forks for each mutant.

A test's failure is a catch only if it repeats where the test stands in the suite, and passes there with every switch off.
"""

from __future__ import annotations

import gc
import json
import os
import select
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

import pytest

FOLDER = os.environ.pop("FIREDRILL_WARM")
# Switches from this number on only record.
MUTANTS = int(os.environ.pop("FIREDRILL_MUTANTS"))
# A suite this small is run whole and in order, which is exact even if its tests share state.
SMALL_TESTS, SMALL_SECONDS = 30, 1.0
MIN_LOOPS, MIN_SECONDS = 50_000, 0.5
# How many tests may hang or prove unsteady before a mutant is left to a fresh process.
MAX_SETBACKS = 3
# Tests replace these with mocks.
clock, write, leave, dumps = time.perf_counter, os.write, os._exit, json.dumps


class Outcome(NamedTuple):
    """`status` is passed, failed, endless or stuck. A test that runs out of time is endless if it was busy."""

    status: str
    seconds: float = 0
    hits: Sequence[Sequence[int]] = ()


class Switches:
    """The state of one process."""

    def __init__(self) -> None:
        self.on = -1
        self.hits: defaultdict[int, int] = defaultdict(int)
        self.loops_left = float("inf")
        self.pipe = -1
        self.has_failed = False

    def read(self, site: int) -> bool:
        if self.on < 0:
            self.hits[site] += 1
            return False
        self.loops_left -= 1
        if self.loops_left < 0:
            self.tell(Outcome("endless"))
            leave(0)
        return site == self.on

    def tell(self, outcome: Outcome) -> None:
        write(self.pipe, (dumps(outcome) + "\n").encode())


switches = Switches()
vars(sys)["firedrill_switch"] = switches.read


def log(**record: object) -> None:
    with open(os.path.join(FOLDER, "log"), "ab", buffering=0) as file:
        file.write((dumps(record) + "\n").encode())


def claim(site: int) -> bool:
    """The jobs share the mutants."""
    try:
        os.mkdir(os.path.join(FOLDER, str(site)))
    except FileExistsError:
        return False
    return True


class Suite:
    def __init__(self, items: list[pytest.Item]) -> None:
        self.items = items
        self.usual: list[Outcome] = []
        self.steady: dict[int, bool] = {}
        self.last_catch: dict[int, int] = {}

    def child(self, tests: list[int], site: int, last: Any) -> None:
        """Whatever fixtures `last` needs are left standing."""
        switches.on, switches.has_failed = site, False
        vars(sys)["firedrill_switch"] = switches.read
        if site < 0:
            # What a test's own child runs cannot be recorded here, so it leaves a marker instead.
            os.register_at_fork(after_in_child=lambda: vars(sys).pop("firedrill_switch", None))
        for test, following in zip(tests, [*(self.items[test] for test in tests[1:]), last]):
            item, started = self.items[test], clock()
            # Wording a failure takes longer than most tests.
            vars(item)["repr_failure"] = lambda *_, **__: "failed"
            switches.hits.clear()
            if site >= 0:
                switches.loops_left = MIN_LOOPS + 100 * sum(count for _, count in self.usual[test].hits)
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            if switches.has_failed and following is not None:
                item.session._setupstate.teardown_exact(last)
            status = "failed" if switches.has_failed else "passed"
            switches.tell(Outcome(status, clock() - started, sorted(switches.hits.items())))
            if switches.has_failed:
                break

    def run(self, tests: list[int], site: int = -1, last: Any = None) -> list[Outcome]:
        """The outcomes in a fork with this switch on, up to the first that is no pass."""
        reader, switches.pipe = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                self.child(tests, site, last)
            finally:
                leave(0)
        os.close(switches.pipe)
        outcomes: list[Outcome] = []
        unread, started = b"", clock()
        while len(outcomes) < len(tests) and (not outcomes or outcomes[-1].status == "passed"):
            limit = MIN_SECONDS + 5 * self.usual[tests[len(outcomes)]].seconds if self.usual else None
            more = os.read(reader, 1 << 16) if select.select([reader], [], [], limit)[0] else b""
            *lines, unread = (unread + more).split(b"\n")
            outcomes += [Outcome(*json.loads(line)) for line in lines] if more else [Outcome("stuck")]
        os.kill(child, signal.SIGKILL)
        usage = os.wait4(child, 0)[2]
        os.close(reader)
        waited = clock() - started - sum(outcome.seconds for outcome in outcomes)
        if site >= 0 and outcomes[-1].status == "stuck" and waited >= MIN_SECONDS:
            if usage.ru_utime > clock() - started - waited / 2:
                outcomes[-1] = Outcome("endless")
            else:
                log(waited=site)
        return outcomes

    def passes_alone(self, test: int) -> bool:
        if test not in self.steady:
            self.steady[test] = self.run([test])[-1].status == "passed"
        return self.steady[test]

    def is_small(self) -> bool:
        return len(self.items) <= SMALL_TESTS and sum(usual.seconds for usual in self.usual) < SMALL_SECONDS

    def report(self, site: int, status: str, test: int) -> None:
        item = self.items[test]
        file = os.path.relpath(item.path, item.config.invocation_params.dir)
        name = f"{file}::{str(item.nodeid).partition('::')[2]}"
        log(caught=site, test=name, endless=status == "endless")

    def confirm(self, suspects: dict[int, list[tuple[int, str]]]) -> None:
        """Runs the suite in order, and tries each test's mutants in forks just before its turn."""
        # Every switch is off here, and nothing is recorded.
        vars(sys)["firedrill_switch"] = frozenset().__contains__
        for test, item in enumerate(self.items[: max(suspects, default=-1) + 1]):
            if test in suspects and self.run([test], last=item.parent)[-1].status == "passed":
                for site, status in suspects[test]:
                    if self.run([test], site, item.parent)[-1].status == status:
                        self.report(site, status, test)
            following = self.items[test + 1] if test < max(suspects) else None
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)

    def killing_test(self, site: int, covering: list[int]) -> tuple[str, int]:
        """How the mutant ends, and in which test."""
        if self.is_small():
            whole = list(range(len(self.items)))
            outcomes = self.run(whole, site)
            status = outcomes[-1].status
            repeats = status != "failed" or self.run(whole, site)[-1].status == status
            return status if repeats else "stuck", len(outcomes) - 1
        # Switches are numbered in the order of the code, so a test that caught a near one is likely.
        tests = sorted(
            covering, key=lambda test: (abs(site - self.last_catch.get(test, -MUTANTS)), self.usual[test][1])
        )
        for setbacks in range(MAX_SETBACKS):
            if not tests:
                break
            outcomes = self.run(tests, site)
            status, test = outcomes[-1].status, tests[len(outcomes) - 1]
            if status == "passed":
                return "stuck" if setbacks else status, test
            if status != "stuck" and self.passes_alone(test):
                self.last_catch[test] = site
                return status, test
            tests = tests[len(outcomes) :]
        return "stuck", 0

    def drill(self) -> int:
        on_import = set(switches.hits)
        usual = self.run(list(range(len(self.items))))
        if not usual or usual[-1].status != "passed":
            return 1
        self.usual = usual
        covering: dict[int, list[int]] = {}
        for test, outcome in enumerate(usual):
            for site, _ in outcome.hits:
                covering.setdefault(site, []).append(test)
        log(reached=list(covering), open=list(on_import))
        suspects: dict[int, list[tuple[int, str]]] = {}
        for site in sorted(set(covering) - on_import):
            status, test = self.killing_test(site, covering[site]) if site < MUTANTS and claim(site) else ("passed", 0)
            if status != "passed":
                log(open=[site])
            if status in ("failed", "endless") and self.is_small():
                self.report(site, status, test)
            elif status in ("failed", "endless"):
                suspects.setdefault(test, []).append((site, status))
        self.confirm(suspects)
        return 0


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, None]:
    """Turns off xdist's workers."""
    vars(config.option).update(numprocesses=0, dist="no")
    yield


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    switches.has_failed |= report.failed


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> None:
    # A fork has only the thread that made it.
    can_fork = len(sys._current_frames()) == 1 and not session.testsfailed
    gc.freeze()
    leave(Suite(session.items).drill() if can_fork else 1)
