// A root hook for mocha, loaded with --require.

const { Retrial, settled, inTurn, suitesOf } = require("./retrial.cjs");

const retrial = new Retrial();

/** @this {any} */
function beforeEach() {
  const test = this.currentTest;
  const [body, suites] = [test.fn, suitesOf(test, "parent")];
  /** @param {any[]} hooks */
  const calling = (hooks) => inTurn(hooks, (hook) => hook.fn === beforeEach || settled(hook.fn, hook.ctx));
  const before = calling(suites.flatMap((suite) => suite._beforeEach));
  const after = calling(suites.reverse().flatMap((suite) => suite._afterEach));
  // A test that set a limit of its own would have it cover all of its runs.
  test.timeout(0);
  test.timeout = () => 0;
  test.async = false;
  test.fn = () => retrial.drill({ name: test.fullTitle(), body: () => settled(body, test.ctx), before, after });
  retrial.begin();
}

exports.mochaHooks = { beforeEach };
