// Keeps the agents away from the network, and from the user's settings, keys and sessions.
import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import path from "node:path";

/**
 * @typedef {object} Sandbox
 * @property {string} home
 * @property {string} project The agent's working folder.
 * @property {string} url The scripted server.
 * @property {Record<string, string>} env The whole environment; nothing is inherited.
 */

const namespace = ["-rn", "sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"];

/**
 * Runs a command in a network namespace that has only loopback, where one can be made.
 * @param {string[]} command
 * @returns {number} Its exit code.
 */
export function runOffline(command) {
  const possible = spawnSync("unshare", [...namespace, "true"]).status === 0;
  if (!possible) console.error("No network namespace can be made here. Only proxy settings keep the agents offline.");
  const [program, ...args] = possible ? ["unshare", ...namespace, ...command] : command;
  return spawnSync(program, args, { stdio: "inherit" }).status ?? 1;
}

/** @param {string} folder An empty folder. @param {string} url @returns {Sandbox} */
export function makeSandbox(folder, url) {
  const [home, project, tmp] = ["home", "project", "tmp"].map((name) => path.join(folder, name));
  for (const made of [home, project, tmp]) mkdirSync(made);
  // The scripted server is the proxy for every other host, and forwards nothing.
  const proxy = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: "127.0.0.1" };
  return { home, project, url, env: { PATH: "/usr/bin:/bin", HOME: home, TMPDIR: tmp, DO_NOT_TRACK: "1", ...proxy } };
}
