// Plays one scenario to one agent, and gathers what the agent and the server wrote.
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { makeSandbox } from "./isolation.js";
import { launch } from "./launch.js";
import { interruptFile, projectFiles } from "./scenarios.js";
import { serve } from "./servers/scripted.js";

/**
 * @typedef {object} Agent
 * @property {"claude-code" | "codex"} name Also the dialect that turnscribe must recognise.
 * @property {"plain"} [mode]
 * @property {import("./servers/scripted.js").Protocol} protocol
 * @property {string} sessions Where it keeps its session files, in the home folder.
 * @property {Record<string, string>} homeFiles
 * @property {(url: string, prompt: string, resume: boolean) => import("./launch.js").Command} command
 * @property {(reply: import("./scenarios.js").Reply, lastResult?: string) => import("./servers/scripted.js").Call} call
 */

/** @param {string} folder @param {Record<string, string>} files */
function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), text);
  }
}

/**
 * @param {Agent} agent
 * @param {import("./scenarios.js").Scenario} scenario
 * @param {string} scratch An empty folder for the agent to live in.
 * @param {string} output An empty folder for `stream.jsonl`, `session/`, `stderr.txt` and `served.json`.
 * @returns {Promise<import("./servers/scripted.js").Log>}
 */
export async function record(agent, scenario, scratch, output) {
  const server = await serve(agent, scenario, () => writeFiles(sandbox.project, { [interruptFile]: "" }));
  const sandbox = makeSandbox(scratch, server.url);
  writeFiles(sandbox.home, agent.homeFiles);
  writeFiles(sandbox.project, projectFiles);

  const files = { stdout: path.join(output, "stream.jsonl"), stderr: path.join(output, "stderr.txt") };
  const failures = [];
  try {
    for (const [index, { prompt }] of scenario.turns.entries()) {
      if (prompt) await launch(agent.command(server.url, prompt, index > 0), sandbox, files);
    }
    cpSync(path.join(sandbox.home, agent.sessions), path.join(output, "session"), { recursive: true });
  } catch (error) {
    failures.push(/** @type {Error} */ (error).message);
  }
  const log = server.stop();
  log.faults.unshift(...failures);
  writeFiles(output, { "served.json": JSON.stringify(log, null, 2) + "\n" });
  return log;
}
