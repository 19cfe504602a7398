// A setup file for vitest.

import { createRequire } from "node:module";
import { beforeEach, expect } from "vitest";
import { getFn, getHooks, setFn } from "vitest/suite";

/** @type {typeof import("./retrial.cjs")} */
const { Retrial, inTurn, suitesOf } = createRequire(import.meta.url)("./retrial.cjs");
const retrial = new Retrial(expect.getState().testPath);
let isRerun = false;

/** @param {any} context */
function wrap(context) {
  const test = context.task;
  if (isRerun || test.concurrent || test.fails || test.retry || test.repeats) return;
  const [own, groups] = [getFn(test), suitesOf(test, "suite").filter((suite) => suite !== test.file)];
  const suites = [test.file, ...groups];
  const name = [...suites, test].map((part) => part.name).join(" > ");
  /** @type {unknown[]} */
  const cleanups = [];
  const before = inTurn(
    suites.flatMap((suite) => getHooks(suite).beforeEach),
    async (hook) => cleanups.push(await hook(context, test.suite)),
  );
  const after = async () => {
    await inTurn(suites.flatMap((suite) => getHooks(suite).afterEach).reverse(), (hook) => hook(context, test.suite))();
    await inTurn(cleanups.splice(0), (cleanup) => typeof cleanup === "function" && cleanup())();
  };
  const body = async () => {
    expect.setState({ assertionCalls: 0 });
    // A snapshot's name holds how many came before it.
    /** @type {any} */ (expect.getState()).snapshotState?.clearTest?.(test.id);
    const errors = test.result.errors;
    await own();
    // `expect.soft` notes its failure instead of throwing.
    const [soft] = test.result.errors === errors ? [] : test.result.errors;
    Object.assign(test.result, { state: "run", errors });
    if (soft) throw soft;
  };
  setFn(test, () => {
    isRerun = true;
    return retrial.drill({ name, body, before, after }).finally(() => (isRerun = false));
  });
  retrial.begin();
}

beforeEach(({ task }) => wrap(task.context));
