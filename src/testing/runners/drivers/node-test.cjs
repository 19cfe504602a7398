// Preloaded into the processes of `node --test`, whose tests call their bodies through AsyncResource.

const { AsyncResource } = require("node:async_hooks");
const { Retrial, inTurn, suitesOf } = require("./retrial.cjs");

const { runInAsyncScope } = AsyncResource.prototype;

/**
 * @param {InstanceType<typeof Retrial>} retrial
 * @param {any} test
 * @param {any} context
 */
function drill(retrial, test, context) {
  /** @param {string} type */
  const calling = (type) => inTurn(test.parent.hooks[type], (hook) => hook.fn.call(context, context));
  const after = () => {
    context.mock.reset();
    return calling("afterEach")();
  };
  const body = () => test.fn.call(context, context);
  const canRepeat = () => test.subtests.length === 0 && !test.plan;
  retrial.begin();
  return retrial.drill({ name: test.name, body, before: calling("beforeEach"), after, canRepeat });
}

// The programs that a test starts are no tests, and must not load this again.
if (process.env.NODE_TEST_CONTEXT) {
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS?.replace(/ --require "[^"]*"$/, "");
  const retrial = new Retrial(process.argv[1]);
  /** @type {any} */ (AsyncResource.prototype).runInAsyncScope = function (/** @type {any[]} */ ...values) {
    const isPlain = this.constructor.name === "Test" && values[0] === this.fn && values.length === 3 && !this.isTodo;
    const isAlone = isPlain && !retrial.isBusy && suitesOf(this, "parent").every((suite) => suite.concurrency === 1);
    return Reflect.apply(runInAsyncScope, this, isAlone ? [() => drill(retrial, this, values[1])] : values);
  };
}
