#!/usr/bin/env node
// Starts the binary that npm installed for this platform.
const { spawn } = require("node:child_process");

const platform = `firedrill-${process.platform}-${process.arch}`;

/** @returns {string} */
function binary() {
  try {
    return require.resolve(`${platform}/firedrill`);
  } catch {
    console.error(`error: ${platform} is not installed. firedrill runs on Linux and macOS, and needs optional dependencies.`);
    return process.exit(2);
  }
}

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => {
  console.error(`error: ${error.message}`);
  process.exit(2);
});
child.on("exit", (code) => process.exit(code ?? 2));
