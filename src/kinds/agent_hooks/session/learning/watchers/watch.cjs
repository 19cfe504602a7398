// Records what a Node script compares. Node loads this file first, through NODE_OPTIONS.
//
// The records are described in ../records.rs. Methods of strings, regular expressions and collections
// are wrapped. Operators cannot be, so the project's own files are rewritten as they are loaded.
"use strict";

const fs = require("node:fs");
const inspector = require("node:inspector");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const { isMainThread } = require("node:worker_threads");
/** @type {any} */
const Module = require("node:module");

const ROOT = process.env.FIREDRILL_ROOT ?? "";
const TRACE = fs.openSync(process.env.FIREDRILL_TRACE ?? "", "a");
const MAX_TEXT = 2000;
const MAX_ITEMS = 300;
const readFile = fs.readFileSync;

// Set while the watcher works, because it uses the methods that it wraps.
let isBusy = false;

/** @param {() => void} work */
function unwatched(work) {
  if (isBusy) return;
  isBusy = true;
  try {
    work();
  } finally {
    isBusy = false;
  }
}

/** @param {unknown[]} fields */
function record(...fields) {
  fs.writeSync(TRACE, `\x1e${fields.map((field) => String(field).slice(0, MAX_TEXT)).join("\x1f")}\n`);
}

/** Returns the path of a script if it is the guard's own. @param {string | null | undefined} name */
function guardFile(name) {
  const file = name?.startsWith("file:") ? fileURLToPath(name) : name;
  return file === "[eval]" || (file?.startsWith(ROOT) && !file.includes("node_modules")) ? file : undefined;
}

/** Returns the file and line of the guard's code that is running, if any is. */
function currentPlace() {
  const { prepareStackTrace } = Error;
  Error.prepareStackTrace = (_, frames) => frames;
  /** @type {any} */
  const frames = new Error().stack;
  Error.prepareStackTrace = prepareStackTrace;
  for (const frame of frames) {
    const file = guardFile(frame.getFileName());
    if (file) return [file, frame.getLineNumber()];
    if (frame.getFileName()?.startsWith("node:")) break;
  }
  return undefined;
}

/**
 * @param {string} syntax
 * @param {Iterable<unknown>} patterns
 * @param {unknown} subject
 * @param {(pattern: string) => boolean} hasMatched
 */
function recordTests(syntax, patterns, subject, hasMatched) {
  unwatched(() => {
    const place = typeof subject === "string" && currentPlace();
    if (!place) return;
    for (const pattern of [...patterns].slice(0, MAX_ITEMS)) {
      if (typeof pattern === "string") record("test", ...place, syntax, Number(hasMatched(pattern)), pattern, subject);
    }
  });
}

/**
 * Has `report` called after each call of a method.
 * @param {any} owner
 * @param {string} name
 * @param {(self: any, argument: any, result: any) => void} report
 */
function wrap(owner, name, report) {
  const real = owner[name];
  /** @this {unknown} @param {unknown[]} values */
  owner[name] = function (...values) {
    const result = real.apply(this, values);
    if (!isBusy) report(this, values[0], result);
    return result;
  };
}

/** @param {Iterable<unknown>} patterns @param {unknown} subject */
function recordLookUp(patterns, subject) {
  recordTests("equals", patterns, subject, (pattern) => pattern === subject);
}

function watchMethods() {
  // `test`, `match` and the other searches all call `exec`.
  wrap(RegExp.prototype, "exec", (regex, text, found) => recordTests("regex", [regex.source], text, () => !!found));
  for (const [name, syntax] of [["includes", "contains"], ["startsWith", "prefix"], ["endsWith", "suffix"]]) {
    wrap(String.prototype, name, (text, pattern, found) => recordTests(syntax, [pattern], text, () => found));
  }
  wrap(String.prototype, "indexOf", (text, pattern, at) => recordTests("contains", [pattern], text, () => at >= 0));
  wrap(Array.prototype, "includes", recordLookUp);
  wrap(Array.prototype, "indexOf", recordLookUp);
  wrap(Set.prototype, "has", recordLookUp);
  wrap(Map.prototype, "has", (map, key) => recordLookUp(map.keys(), key));
  wrap(fs, "readFileSync", (_, file) => unwatched(() => record("open", path.resolve(String(file)))));
}

/**
 * Sends the right side of `name === "text"`, and of `case "text":`, through the watcher. Lines keep their numbers.
 * @param {string} source
 */
function rewrite(source) {
  const value = String.raw`[A-Za-z_$][\w$]*(?:\??\.[\w$]+|\[[\w$ +-]+\])*`;
  const text = String.raw`'[^'\\\n]*'|"[^"\\\n]*"`;
  const comparison = String.raw`(?<![\w$.#]|typeof )(${value})( *[!=]==? *)(${text}|${value})(?= *[)&|;?,}\n])`;
  return source
    .replace(new RegExp(comparison, "g"), "$1$2_firedrillEquals($1,$3)")
    .replace(new RegExp(String.raw`\bswitch *\((${value})\)`, "g"), "switch (globalThis._firedrillSwitch = $1)")
    .replace(new RegExp(String.raw`\bcase +(${text}) *:`, "g"), "case _firedrillEquals(globalThis._firedrillSwitch,$1):");
}

function watchOperators() {
  /** @param {unknown} subject @param {unknown} pattern */
  const equals = (subject, pattern) => (recordLookUp([pattern], subject), pattern);
  Object.assign(globalThis, { _firedrillEquals: equals });

  const compile = Module.prototype._compile;
  /** @param {string} source @param {string} file @param {unknown[]} rest */
  Module.prototype._compile = function (source, file, ...rest) {
    unwatched(() => (source = guardFile(file) ? rewrite(source) : source));
    return compile.call(this, source, file, ...rest);
  };

  // Rewriting ES modules takes a second thread, which is slow to start.
  const main = guardFile(process.argv[1]);
  if (main && fs.existsSync(main) && /^(import|export) /m.test(readFile(main, "utf8"))) {
    const loader = `const rewrite = ${rewrite};
      export async function load(url, context, next) {
        const loaded = await next(url, context);
        const isOwn = loaded.format === "module" && !url.includes("node_modules");
        return isOwn ? { ...loaded, source: rewrite(String(loaded.source)) } : loaded;
      }`;
    Module.register?.(`data:text/javascript,${encodeURIComponent(loader)}`);
  }
}

/** Records each line of a script that ran in full. @param {string} file @param {inspector.Profiler.ScriptCoverage} script */
function recordLines(file, script) {
  const skipped = script.functions.flatMap((each) => each.ranges).filter((range) => range.count === 0);
  let start = 0;
  for (const [index, line] of rewrite(readFile(file, "utf8")).split("\n").entries()) {
    // What is skipped after a call that never returns starts at the end of that call's line.
    const first = start + line.search(/\S|$/);
    const last = start + line.search(/[\s;}]*(\/\/.*)?$/);
    if (!skipped.some((range) => range.startOffset < last && range.endOffset > first)) {
      record("lines", file, index + 1, index + 1);
    }
    start += line.length + 1;
  }
}

function watchLines() {
  const session = new inspector.Session();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  process.on("exit", () => {
    isBusy = true;
    session.post("Profiler.takePreciseCoverage", (_, coverage) => {
      for (const script of coverage.result) {
        const file = guardFile(script.url);
        if (file && fs.existsSync(file)) recordLines(file, script);
      }
    });
  });
}

if (isMainThread) {
  watchLines();
  watchOperators();
  watchMethods();
}
