// Runs one agent process, within a time limit.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync } from "node:fs";
import path from "node:path";
import { interruptFile } from "./scenarios.js";

const limitSeconds = 90;

/** @typedef {{ program: string, args: string[], env: Record<string, string> }} Command */

/**
 * Presses Ctrl-C once the project holds `interruptFile`.
 * @param {Command} command
 * @param {import("./isolation.js").Sandbox} sandbox
 * @param {{ stdout: string, stderr: string }} files Each is appended to.
 * @returns {Promise<void>}
 */
export async function launch({ program, args, env }, sandbox, files) {
  const outputs = [files.stdout, files.stderr].map((file) => openSync(file, "a"));
  const child = spawn(program, args, {
    cwd: sandbox.project,
    env: { ...sandbox.env, ...env },
    stdio: ["ignore", ...outputs],
    detached: true,
  });
  outputs.forEach((output) => closeSync(output));
  await once(child, "spawn");

  const killGroup = () => process.kill(-Number(child.pid), "SIGKILL");
  process.on("exit", killGroup);
  const watch = setInterval(() => {
    if (!existsSync(path.join(sandbox.project, interruptFile))) return;
    clearInterval(watch);
    child.kill("SIGINT");
  }, 500);
  try {
    await once(child, "exit", { signal: AbortSignal.timeout(limitSeconds * 1000) });
  } catch {
    killGroup();
    throw new Error(`the agent did not end within ${limitSeconds} seconds`);
  } finally {
    clearInterval(watch);
    process.off("exit", killGroup);
  }
}
