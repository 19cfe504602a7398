// Starts vitest with one more setup file, for which it has no flag.

import { createRequire } from "node:module";
import { delimiter } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const paths = [process.cwd(), ...(process.env.PATH ?? "").split(delimiter)];
/** @param {string} name */
const find = (name) => createRequire(import.meta.url).resolve(name, { paths });
const { parseCLI, startVitest } = await import(pathToFileURL(find("vitest/node")).href);
const { filter, options } = parseCLI(["vitest", ...process.argv.slice(2)]);
const setupFiles = [fileURLToPath(new URL("vitest-setup.mjs", import.meta.url))];
const plugin = {
  name: "firedrill",
  config: () => ({ test: { setupFiles } }),
  resolveId: (/** @type {string} */ name) => (name === "vitest/suite" ? find(name) : undefined),
};
// An error that a mutant leaves behind may surface after its turn.
const own = { run: true, watch: false, dangerouslyIgnoreUnhandledErrors: true, coverage: { enabled: false } };
const vitest = await startVitest("test", filter, { ...options, ...own }, { plugins: [plugin] });
await vitest.exit();
