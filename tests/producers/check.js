// Runs turnscribe on a recording, and compares its report with what is expected.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";

/**
 * @typedef {import("./expected.js").ExpectedCall} ExpectedCall
 * @typedef {{ manifest: any, analysis: any, conversation: any }} Report
 * @typedef {"verdict" | "turns" | "calls" | "tokens" | "warnings"} Aspect
 * @typedef {{ aspect: Aspect, text: string }} Mismatch
 */

/** Codex gives these tools other names in its events than it gives the model. @type {Record<string, string>} */
const toolNames = { command_execution: "exec_command", wait: "wait_agent" };

/** @param {string} binary @param {string} recording @param {string} folder @returns {Report} */
export function runTurnscribe(binary, recording, folder) {
  execFileSync(binary, [recording, "-o", folder], { stdio: "pipe", timeout: 30_000, killSignal: "SIGKILL" });
  const read = (/** @type {string} */ name) => JSON.parse(readFileSync(path.join(folder, `${name}.json`), "utf8"));
  return { manifest: read("manifest"), analysis: read("analysis"), conversation: read("conversation") };
}

/** @param {Aspect} aspect @param {string} what @param {unknown} wanted @param {unknown} got @returns {Mismatch[]} */
function compare(aspect, what, wanted, got) {
  if (isDeepStrictEqual(wanted, got)) return [];
  const [left, right] = [wanted, got].map((value) => JSON.stringify(value)?.replace(/^(.{240}).+/, "$1…") ?? "none");
  return [{ aspect, text: `${what}: expected ${left}, got ${right}` }];
}

/**
 * A script overlaps its command, so scripts are listed last. All else keeps its order.
 * @param {{ name: string, command?: string, ends: string }[]} calls
 * @returns {string[]}
 */
const listed = (calls) =>
  calls
    .toSorted((a, b) => Number(a.name === "exec") - Number(b.name === "exec"))
    .map(({ name, command = "", ends }) => `${name}(${command}) ${ends}`);

/** @param {any} turn Its entries in both files, merged. @param {ExpectedCall[]} wanted @returns {string[]} */
function reportedCalls(turn, wanted) {
  const finished = turn.steps.filter((/** @type {any} */ step) => step.kind === "tool");
  return listed(
    [...finished, ...turn.unfinishedCalls].map((call, index) => {
      const scripted = wanted.find(({ command }) => command && JSON.stringify(call.args ?? "").includes(command));
      const seen = index >= finished.length ? "unfinished" : call.error || call.fault ? "failed" : "ok";
      // An interrupted call has an error, a fault or no result, as its producer chooses.
      const ends = scripted?.ends === "interrupted" && seen !== "ok" ? "interrupted" : seen;
      return { name: toolNames[call.name] ?? call.name, command: scripted?.command, ends };
    }),
  );
}

/** @param {string} place @param {import("./expected.js").ExpectedTurn} wanted @param {any} turn @returns {Mismatch[]} */
function checkTurn(place, wanted, turn) {
  const counts = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"];
  const tokens = Object.fromEntries(Object.entries(turn.usage ?? {}).filter(([key]) => counts.includes(key)));
  const withinBound = wanted.outputIsLowerBound && tokens.outputTokens <= wanted.tokens.outputTokens;
  const ending = [turn.status, turn.terminationReason?.category ?? null];
  return [
    ...compare("turns", `${place} ending`, [wanted.status, wanted.reason], ending),
    ...compare("turns", `${place} answer`, wanted.answer, turn.final),
    ...compare("calls", `${place} calls`, listed(wanted.calls), reportedCalls(turn, wanted.calls)),
    ...counts
      .filter((key) => !(key === "outputTokens" && withinBound))
      .flatMap((key) => compare("tokens", `${place} ${key}`, wanted.tokens[key], tokens[key])),
  ];
}

/** @param {import("./expected.js").Expected} wanted @param {string} dialect @param {Report} report @returns {Mismatch[]} */
export function check(wanted, dialect, { manifest, analysis, conversation }) {
  /** @type {any[]} */
  const conversations = analysis.conversations;
  const rules = new Set(analysis.findings.map((/** @type {any} */ finding) => finding.rule));
  // Which calls failed is compared call by call, so `tool-error` only matters where a scenario asks for it.
  if (!wanted.findings.includes("tool-error")) rules.delete("tool-error");
  const unknown = manifest.notes.filter((/** @type {string} */ note) => /unknown/i.test(note));
  const shape = (/** @type {unknown[]} */ turns, /** @type {boolean} */ isSubAgent, name = dialect) =>
    `${name}${isSubAgent ? " sub-agent" : ""}: ${turns.length}`;

  return [
    ...compare("verdict", "verdict", wanted.verdict, analysis.verdict),
    ...compare("verdict", "findings", wanted.findings, [...rules]),
    ...compare("warnings", "warnings and unknown kinds", [], [...manifest.warnings, ...unknown]),
    ...compare(
      "turns",
      "turns in each conversation",
      wanted.conversations.map((turns, c) => shape(turns, c > 0)),
      conversations.map(({ turns, parent, dialect }) => shape(turns, parent === conversations[0].id, dialect)),
    ),
    ...wanted.conversations.flatMap((turns, c) =>
      turns.flatMap((turn, t) => {
        const [facts, said] = [conversations, conversation.conversations].map((all) => all[c]?.turns[t]);
        const steps = (said?.steps ?? []).map((/** @type {any} */ step, /** @type {number} */ s) => ({
          ...facts.steps[s],
          ...step,
        }));
        const got = { unfinishedCalls: [], ...facts, ...said, steps };
        return checkTurn(`${c > 0 ? "sub-agent " : ""}turn ${t + 1}`, turn, got);
      }),
    ),
  ];
}
