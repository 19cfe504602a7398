// A file for jest's setupFilesAfterEnv.

const { Retrial, settled, inTurn, suitesOf } = require("./retrial.cjs");

const scope = /** @type {any} */ (globalThis);
const retrial = new Retrial(scope.expect.getState().testPath);
const stateKey = Object.getOwnPropertySymbols(scope).find((key) => key.description === "JEST_STATE_SYMBOL");
const LONGEST_TIMEOUT = 2 ** 31 - 1;

function wrap() {
  const test = stateKey && scope[stateKey].currentlyRunningTest;
  if (!test || test.concurrent || test.failing || test.fn.constructor.name === "GeneratorFunction") return;
  const [own, suites] = [test.fn, suitesOf(test, "parent")];
  const name = [...suites.slice(1), test].map((part) => part.name).join(" › ");
  /** @param {string} type */
  const calling = (type) => {
    const hooks = suites.flatMap((suite) => suite.hooks).filter((hook) => hook.type === type && hook.fn !== wrap);
    return inTurn(hooks, (hook) => settled(hook.fn, undefined));
  };
  const before = calling("beforeEach");
  suites.reverse();
  const { snapshotState } = scope.expect.getState();
  const counters = new Map(snapshotState._counters);
  const body = async () => {
    // A snapshot's name holds how many came before it, and a mismatch is noted instead of thrown.
    const { unmatched } = snapshotState;
    snapshotState._counters = new Map(counters);
    scope.expect.setState({ assertionCalls: 0, suppressedErrors: [] });
    await settled(own, undefined);
    const [mismatch] = scope.expect.getState().suppressedErrors;
    snapshotState.unmatched = unmatched;
    if (mismatch) throw mismatch;
  };
  test.timeout = LONGEST_TIMEOUT;
  test.fn = () => retrial.drill({ name, body, before, after: calling("afterEach") });
  retrial.begin();
}

scope.beforeEach(wrap);
