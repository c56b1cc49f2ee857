// Installs the agents from npm, and finds them afterwards.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(new URL(".", import.meta.url));

/** @param {string} folder @returns {any} */
const manifestIn = (folder) => JSON.parse(readFileSync(path.join(folder, "package.json"), "utf8"));

/** @param {string} name @returns {string} */
export const packageFolder = (name) => path.join(here, "node_modules", name);

/** @param {boolean} newest Whether to pass over the pins, which stay as they are. */
export function install(newest) {
  const names = Object.keys(manifestIn(here).devDependencies);
  const command = newest ? ["install", "--no-save", ...names.map((name) => `${name}@latest`)] : ["ci"];
  execFileSync("npm", [...command, "--include=dev"], { cwd: here, stdio: "inherit", timeout: 600_000 });
  console.log(names.map((name) => `${name} ${manifestIn(packageFolder(name)).version}`).join(", "));
}
