// Runs each test again where it stands, once for each mutant that it reaches and that no test has caught.
// A failure is a catch only if it repeats, and if the test passes with every switch off before and after it.

const { appendFileSync, existsSync, mkdirSync } = require("node:fs");
const { relative } = require("node:path");
const { setTimeout, clearTimeout, setImmediate } = require("node:timers");
const { createContext, Script } = require("node:vm");

const FOLDER = process.env.FIREDRILL_WARM;
// Switches from this number on only record.
const MUTANTS = Number(process.env.FIREDRILL_MUTANTS);
const [JOB, JOBS] = (process.env.FIREDRILL_SHARE ?? "0/1").split("/").map(Number);
const ROOT = process.env.FIREDRILL_ROOT ?? "";
const LEAST_LOOPS = 3e6;
const LEAST_MILLISECONDS = 1000;
const ESCAPES = ["uncaughtException", "unhandledRejection"];
const { uptime } = process;
const { stringify } = JSON;
const [caller, callerScope] = [new Script("call()"), createContext({})];

/**
 * @typedef {() => unknown} Step
 * @typedef {{ name: string, file?: string, body: Step, before?: Step, after?: Step, canRepeat?: () => boolean }} Test
 * @typedef {"passed" | "failed" | "endless" | "stuck"} Status
 */

/** @param {object} record */
function log(record) {
  appendFileSync(`${FOLDER}/log`, `${stringify(record)}\n`);
}

/**
 * Takes the errors that escape a test away from its runner, until the returned function is called.
 * @param {() => void} listener
 */
function divertEscapes(listener) {
  const emitter = /** @type {NodeJS.EventEmitter} */ (process);
  const own = ESCAPES.map((event) => /** @type {(() => void)[]} */ (emitter.listeners(event)));
  ESCAPES.forEach((event) => emitter.removeAllListeners(event).on(event, listener));
  return () =>
    ESCAPES.forEach((event, at) => {
      emitter.off(event, listener);
      own[at].forEach((old) => emitter.on(event, old));
    });
}

class Retrial {
  on = -1;
  loopsLeft = Infinity;
  isBusy = false;
  /** @type {Map<number, number> | undefined} */
  hits;
  /** The switches that were read outside any test, so that their mutants need a fresh process. */
  outside = new Set();
  reached = new Set();

  /** @param {string} [file] The file of tests that this process runs, if it runs only one. */
  constructor(file) {
    this.file = file && relative(ROOT, file);
    Object.defineProperty(globalThis, "firedrillSwitch", { value: this.read.bind(this), configurable: true });
  }

  /** @param {number} site */
  read(site) {
    if (this.on >= 0) {
      if (--this.loopsLeft < 0) throw new Error("endless");
    } else if (this.hits) {
      this.hits.set(site, (this.hits.get(site) ?? 0) + 1);
    } else if (!this.isBusy && !this.outside.has(site)) {
      this.outside.add(site);
      log({ open: [site], file: this.file });
    }
    return site === this.on;
  }

  /** To be called before a test's hooks. */
  begin() {
    this.hits = new Map();
  }

  /**
   * @param {Test} test
   * @param {number} site
   * @param {number} timeout
   * @returns {Promise<Status>}
   */
  async attempt(test, site, timeout) {
    let [timer, hasEscaped] = [/** @type {NodeJS.Timeout | undefined} */ (undefined), false];
    const restore = divertEscapes(() => (hasEscaped = true));
    /** @param {Step} [call] */
    const guarded = (call) => call && caller.runInContext(Object.assign(callerScope, { call }), { timeout });
    const run = async () => {
      await guarded(test.after);
      [this.on, this.hits] = [site, site < 0 ? new Map() : undefined];
      await guarded(test.before);
      await guarded(test.body);
    };
    /** @type {Status} */
    const status = await new Promise((resolve) => {
      timer = setTimeout(resolve, timeout, "stuck");
      // A promise that the mutant left behind gets its turn before the verdict.
      run().then(
        () => setImmediate(() => resolve(hasEscaped ? "stuck" : "passed")),
        (error) => setImmediate(resolve, error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? "endless" : "failed"),
      );
    });
    clearTimeout(timer);
    restore();
    this.on = -1;
    return site >= 0 && this.loopsLeft < 0 ? "endless" : status;
  }

  /**
   * Takes the place of the test's body. The first run is the real one.
   * @param {Test} test
   */
  async drill(test) {
    const [hits, started] = [this.hits ?? new Map(), uptime()];
    this.isBusy = true;
    try {
      await test.body();
      this.hits = undefined;
      const news = [...hits.keys()].filter((site) => !this.reached.has(site) && this.reached.add(site));
      if (news.length > 0) log({ reached: news });
      await this.tryMutants(test, hits, Math.ceil(LEAST_MILLISECONDS + 5000 * (uptime() - started)));
    } finally {
      [this.hits, this.isBusy] = [undefined, false];
    }
  }

  /**
   * @param {Test} test
   * @param {Map<number, number>} hits
   * @param {number} timeout
   */
  async tryMutants(test, hits, timeout) {
    const loops = [...hits.values()].reduce((sum, count) => sum + 100 * count, LEAST_LOOPS);
    const isSteady = async () =>
      (await this.attempt(test, -1, timeout)) === "passed" && stringify([...(this.hits ?? [])]) === stringify([...hits]);
    /** @param {number} site */
    const mutated = (site) => {
      this.loopsLeft = loops;
      return this.attempt(test, site, timeout);
    };
    const own = [...hits.keys()].filter((site) => site < MUTANTS && site % JOBS === JOB && !this.outside.has(site));
    const sites = own.filter((site) => !existsSync(`${FOLDER}/${site}`));
    let canGoOn = sites.length > 0 && (test.canRepeat?.() ?? true) && (await isSteady());
    for (const site of sites) {
      const status = canGoOn ? await mutated(site) : "stuck";
      if (status === "passed") continue;
      canGoOn &&= await isSteady();
      const repeats = canGoOn && (status === "endless" || (status === "failed" && (await mutated(site)) === status));
      canGoOn &&= await isSteady();
      if (repeats && canGoOn) {
        mkdirSync(`${FOLDER}/${site}`, { recursive: true });
        log({ caught: site, test: test.name, file: this.file, endless: status === "endless" });
      } else {
        log({ open: [site], file: this.file });
      }
    }
  }
}

/**
 * Calls a function that either returns a promise or takes a callback.
 * @param {Function} step
 * @param {unknown} self
 */
function settled(step, self) {
  if (step.length === 0) return step.call(self);
  return new Promise((resolve, reject) => {
    step.call(self, (/** @type {unknown} */ error) => (error ? reject(error) : resolve(undefined)));
  });
}

/**
 * One step that takes these in turn.
 * @template T
 * @param {T[]} hooks
 * @param {(hook: T) => unknown} call
 */
function inTurn(hooks, call) {
  return async () => {
    for (const hook of hooks) await call(hook);
  };
}

/**
 * The suites around a test, the outermost first.
 * @param {any} test
 * @param {string} parent
 * @returns {any[]}
 */
function suitesOf(test, parent) {
  return test[parent] ? [...suitesOf(test[parent], parent), test[parent]] : [];
}

module.exports = { Retrial, settled, inTurn, suitesOf };
