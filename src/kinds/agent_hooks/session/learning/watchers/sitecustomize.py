"""Records what a Python script compares. Python imports this file first, through PYTHONPATH.

The records are described in ../records.rs. Regular expressions and globs are seen by wrapping `re` and
`fnmatch`. Operators cannot be wrapped, so the project's own files are rewritten as they are loaded.
"""

from __future__ import annotations

import ast
import builtins
import fnmatch
import importlib.machinery
import os
import pathlib
import re
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

ROOT = os.environ["FIREDRILL_ROOT"]
TRACE = os.open(os.environ["FIREDRILL_TRACE"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
MAX_TEXT = 2000
MAX_ITEMS = 300
COLLECTIONS = (list, tuple, set, frozenset, dict)
SET_METHODS = ("issubset", "issuperset", "intersection", "isdisjoint")
SET_OPERATORS: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "LtE": ("issubset", lambda left, right: left <= right),
    "GtE": ("issuperset", lambda left, right: left >= right),
    "BitAnd": ("intersection", lambda left, right: left & right),
}


def is_guard_code(file: str) -> bool:
    if file in ("<string>", "<stdin>"):
        return True
    return not file.startswith("<") and os.path.abspath(file).startswith(ROOT) and "site-packages" not in file


def record(*fields: object) -> None:
    text = "\x1f".join(str(field)[:MAX_TEXT] for field in fields)
    os.write(TRACE, f"\x1e{text}\n".encode(errors="replace"))


def record_test(syntax: str, pattern: object, subject: object, has_matched: object) -> None:
    """Records a comparison, if the guard's own code asked for it."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__") in (__name__, "re"):
        frame = frame.f_back
    if frame and isinstance(pattern, str) and isinstance(subject, str) and is_guard_code(frame.f_code.co_filename):
        record("test", frame.f_code.co_filename, frame.f_lineno, syntax, int(bool(has_matched)), pattern, subject)


class WatchedPattern:
    """A compiled regular expression that records its searches."""

    def __init__(self, real: re.Pattern[Any]) -> None:
        self.real = real

    def __getattr__(self, name: str) -> Any:
        method = getattr(self.real, name)
        if name not in ("search", "findall", "finditer", "match", "fullmatch"):
            return method

        def watched(string: Any, *arguments: Any, **keywords: Any) -> Any:
            syntax = {"match": "regex-at-start", "fullmatch": "whole-regex"}.get(name, "regex")
            test = self.real.search if syntax == "regex" else method
            flags = "(?x)" if self.real.flags & re.VERBOSE else ""
            if isinstance(self.real.pattern, str):
                record_test(syntax, flags + self.real.pattern, string, test(string))
            return method(string, *arguments, **keywords)

        return watched


def watch_regexes() -> None:
    real_compile = vars(re)["_compile"]

    def compile_watched(pattern: Any, flags: int) -> Any:
        if isinstance(pattern, WatchedPattern):
            return pattern
        compiled = real_compile(pattern, flags)
        caller = sys._getframe(1).f_back
        return WatchedPattern(compiled) if caller and is_guard_code(caller.f_code.co_filename) else compiled

    vars(re)["_compile"] = compile_watched


def watch_globs(owner: Any, name: str) -> None:
    real: Callable[..., bool] = getattr(owner, name)

    def watched(subject: Any, pattern: Any, **keywords: Any) -> bool:
        has_matched = real(subject, pattern, **keywords)
        record_test("glob", pattern, str(subject), has_matched)
        return has_matched

    setattr(owner, name, watched)


def record_each(syntax: str, patterns: Any, subject: Any, test: Callable[[str], bool]) -> None:
    texts = [each for each in patterns if isinstance(each, str)]
    # A set has no order of its own, and the records must be the same in every run.
    for text in (sorted(texts) if isinstance(patterns, (set, frozenset)) else texts)[:MAX_ITEMS]:
        record_test(syntax, text, subject, test(text))


def record_set_test(name: str, left: Any, right: Any) -> None:
    """Records a test of two sets as look-ups. A test for a subset stops at its first missing word."""
    if not isinstance(left, (set, frozenset)) or not isinstance(right, COLLECTIONS):
        return
    words, others = (right, left) if name == "issuperset" else (left, right)
    for word in sorted(each for each in words if isinstance(each, str))[:MAX_ITEMS]:
        record_each("equals", others, word, word.__eq__)
        if name in ("issubset", "issuperset") and word not in others:
            break


def match_subject(cases: tuple[tuple[str, ...], ...], subject: Any) -> Any:
    """Stands for the subject of a `match`. Each case is the words that its pattern starts with."""
    words = subject if isinstance(subject, (list, tuple)) else [subject]
    for case in cases:
        for pattern, word in zip(case, words):
            record_test("equals", pattern, word, isinstance(word, str) and word == pattern)
            if not isinstance(word, str) or word != pattern:
                break
    return subject


def compare(operator: str, left: Any, right: Any) -> Any:
    """Stands for `==`, `!=`, `in`, `not in`, and the operators of sets."""
    if operator in SET_OPERATORS:
        method_name, apply = SET_OPERATORS[operator]
        record_set_test(method_name, left, right)
        return apply(left, right)
    if operator in ("Eq", "NotEq"):
        pairs = zip(left, right) if type(left) is type(right) in (list, tuple) else [(left, right)]
        for subject, pattern in pairs:
            record_test("equals", pattern, subject, isinstance(subject, str) and subject == pattern)
        return left == right if operator == "Eq" else left != right

    is_in = left in right
    if isinstance(right, str):
        record_test("contains", left, right, is_in)
    elif isinstance(right, COLLECTIONS) and isinstance(left, str):
        # Either side may come from the call, as in `name in BANNED` and `"--force" in words`.
        record_each("equals", right, left, left.__eq__)
    return is_in if operator == "In" else not is_in


def call_method(name: str, owner: Any, argument: Any, *rest: Any) -> Any:
    """Stands for `startswith`, `endswith`, `get` and the tests of sets."""
    method = getattr(owner, name)
    if name in SET_METHODS:
        record_set_test(name, owner, argument)
    elif name == "get":
        if isinstance(owner, dict) and isinstance(argument, str):
            record_each("equals", owner, argument, argument.__eq__)
    elif isinstance(owner, str):
        patterns = argument if isinstance(argument, tuple) else [argument]
        record_each("prefix" if name == "startswith" else "suffix", patterns, owner, method)
    return method(argument, *rest)


def leading_words(pattern: Any) -> list[tuple[str, ...]]:
    """Returns the strings that a `case` starts with, once for each of its alternatives."""
    kind = type(pattern).__name__
    if kind == "MatchOr":
        return [words for each in pattern.patterns for words in leading_words(each)]
    if kind == "MatchValue" and isinstance(getattr(pattern.value, "value", None), str):
        return [(pattern.value.value,)]
    starts: list[tuple[str, ...]] = [()]
    for part in pattern.patterns if kind == "MatchSequence" else []:
        choices = [words for words in leading_words(part) if words]
        if not choices:
            break
        starts = [start + words for start in starts for words in choices][:MAX_ITEMS]
    return starts


def call_watcher(function: str, constant: Any, arguments: list[ast.expr]) -> ast.Call:
    watcher = ast.Attribute(ast.Name("_firedrill", ast.Load()), function, ast.Load())
    return ast.Call(watcher, [ast.Constant(constant), *arguments], [])


class Rewriter(ast.NodeTransformer):
    """Sends comparisons through this module, and has each simple statement record its lines."""

    def __init__(self, file: str) -> None:
        self.file = file

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        operator = type(node.ops[0]).__name__
        if len(node.ops) > 1 or operator not in ("Eq", "NotEq", "In", "NotIn", *SET_OPERATORS):
            return node
        return ast.copy_location(call_watcher("compare", operator, [node.left, node.comparators[0]]), node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.BitAnd):
            return node
        return ast.copy_location(call_watcher("compare", "BitAnd", [node.left, node.right]), node)

    def visit_Match(self, node: Any) -> Any:
        cases = tuple(words for case in node.cases for words in leading_words(case.pattern))
        self.generic_visit(node)
        node.subject = ast.copy_location(call_watcher("match_subject", cases, [node.subject]), node.subject)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        method = node.func
        if not isinstance(method, ast.Attribute) or method.attr not in ("startswith", "endswith", "get", *SET_METHODS):
            return node
        if not node.args or node.keywords or isinstance(node.args[0], ast.Starred):
            return node
        return ast.copy_location(call_watcher("call_method", method.attr, [method.value, *node.args]), node)

    def visit(self, node: ast.AST) -> Any:
        rewritten = super().visit(node)
        # A docstring must stay first, for the sake of a `from __future__` after it.
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_docstring or not isinstance(node, (ast.Expr, ast.Return, ast.Raise, ast.Assign)):
            return rewritten
        place: list[ast.expr] = [ast.Constant(each) for each in (self.file, node.lineno, node.end_lineno)]
        return [ast.copy_location(ast.Expr(call_watcher("record", "lines", place)), node), rewritten]


def compile_rewritten(file: str) -> CodeType:
    tree = Rewriter(file).visit(ast.parse(pathlib.Path(file).read_bytes(), file))
    code: CodeType = compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True)
    return code


def watch_imports() -> None:
    loader: Any = importlib.machinery.SourceFileLoader
    real_get_code = loader.get_code

    def get_code(self: Any, name: str) -> Any:
        return compile_rewritten(self.path) if is_guard_code(self.path) else real_get_code(self, name)

    loader.get_code = get_code


def run_main_rewritten(frame: FrameType, _event: str, _argument: Any) -> None:
    """A trace function that waits for the main script to start, and runs a rewritten one in its place."""
    if frame.f_globals.get("__name__") != "__main__":
        return
    sys.settrace(None)
    file = frame.f_code.co_filename
    if os.path.isfile(file) and is_guard_code(file):
        exec(compile_rewritten(file), frame.f_globals)  # noqa: S102 - it is the script that was about to run.
        sys.exit(0)


def record_opened(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
        file = os.path.abspath(arguments[0])
        if is_guard_code(file):
            record("open", file)


vars(builtins)["_firedrill"] = sys.modules[__name__]
watch_regexes()
watch_globs(fnmatch, "fnmatch")
watch_globs(fnmatch, "fnmatchcase")
watch_globs(pathlib.PurePath, "match")
watch_imports()
sys.addaudithook(record_opened)
sys.settrace(run_main_rewritten)
