// Loaded with tape's --require. Each test becomes a shell, in which its body runs as tests that report to us.

const { Retrial } = require("./retrial.cjs");

const retrial = new Retrial();
const Test = require.main?.require("../lib/test");
const { run } = Test.prototype;

/**
 * @param {any} shell
 * @param {Function} body
 */
function once(shell, body) {
  return new Promise((resolve, reject) => {
    let hasFailed = false;
    /** @param {any} test */
    const watch = (test) =>
      test.on("test", watch).on("result", (/** @type {any} */ result) => {
        hasFailed ||= result.ok === false && !result.todo && !result.skip;
      });
    const test = watch(new Test(shell.name, { todo: shell._todo }, body));
    test.on("end", () => (hasFailed ? reject(new Error(shell.name)) : resolve(undefined)));
    test.run();
  });
}

Test.prototype.run = function () {
  const body = this._cb;
  if (body && !retrial.isBusy) {
    this._timeout = undefined;
    this._cb = () => {
      retrial.begin();
      retrial.drill({ name: this.name, body: () => once(this, body) }).then(() => this.end(), this.end);
    };
  }
  return run.call(this);
};
