// Plays the picked scenarios to each agent, and prints a table. `run.js` starts it, offline.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { claudeCode } from "./agents/claude-code.js";
import { codex, codexPlain } from "./agents/codex.js";
import { check, runTurnscribe } from "./check.js";
import { expected } from "./expected.js";
import { readOptions } from "./options.js";
import { record } from "./record.js";

const { binary, picked, keep } = readOptions();
const scratch = mkdtempSync(path.join(tmpdir(), "turnscribe-producers-"));
const newFolder = () => mkdtempSync(scratch + path.sep);
process.on("exit", () => rmSync(scratch, { recursive: true, maxRetries: 3 }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));

/** @type {[import("./scenarios.js").Form, string][]} */
const forms = [
  ["stream", "stream.jsonl"],
  ["session", "session"],
];
/** @type {string[]} */
const problems = [];
/** @type {Set<string>} */
const gaps = new Set();

/**
 * @param {import("./record.js").Agent} agent
 * @param {import("./scenarios.js").Scenario} scenario
 * @param {string} name
 * @returns {Promise<string[]>} A cell of the table for each form.
 */
async function play(agent, scenario, name) {
  const recordings = newFolder();
  const { served, faults } = await record(agent, scenario, newFolder(), recordings);
  if (keep) {
    rmSync(path.join(keep, name), { recursive: true, force: true });
    cpSync(recordings, path.join(keep, name), { recursive: true });
  }
  problems.push(...faults.map((fault) => `${name}: ${fault}`));
  if (faults.length > 0) return forms.map(() => "OFF SCRIPT");

  return forms.map(([form, file]) => {
    const gap = scenario.gaps?.[`${agent.name} ${form}`];
    if (gap) gaps.add(`* ${agent.name}/${scenario.name} ${form}: ${gap.why}`);
    try {
      const report = runTurnscribe(binary, path.join(recordings, file), newFolder());
      const mismatches = check(expected(scenario, served, form, gap), agent.name, report);
      problems.push(...mismatches.map(({ text }) => `${name} ${form}: ${text}`));
      const aspects = new Set(mismatches.map(({ aspect }) => aspect));
      return (aspects.size > 0 ? `FAIL ${[...aspects].join(",")}` : "ok") + (gap ? " *" : "");
    } catch (error) {
      problems.push(`${name} ${form}: ${/** @type {Error} */ (error).message}`);
      return "FAIL no report";
    }
  });
}

/** @param {string[]} cells */
const printRow = (cells) =>
  console.log(
    cells
      .map((cell) => cell.padEnd(33))
      .join(" ")
      .trimEnd(),
  );

printRow(["run", ...forms.map(([form]) => form)]);
for (const agent of [claudeCode, codex, codexPlain]) {
  for (const scenario of picked.filter(({ only = agent.name }) => only === agent.name)) {
    const name = `${agent.name}/${scenario.name}${agent.mode ? `-${agent.mode}` : ""}`;
    printRow([name, ...(await play(agent, scenario, name))]);
  }
}
if (gaps.size > 0) console.log(["", "Not recorded by the agent:", ...gaps].join("\n"));
console.log(["", ...problems, `Mismatches: ${problems.length}`].join("\n"));
process.exitCode = problems.length > 0 ? 1 : 0;
