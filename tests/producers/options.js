// The command's flags.
import { existsSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { scenarios } from "./scenarios.js";

const names = [...new Set(scenarios.map((scenario) => scenario.name))];
const usage = `Usage: node tests/producers/run.js [OPTIONS]

  --turnscribe FILE  The binary to check (default: target/release/turnscribe)
  --scenario NAME    Run only this scenario; repeatable
  --keep DIR         Keep the recordings in DIR/AGENT/SCENARIO
  --newest           Install the newest agents instead of the pinned ones

Scenarios: ${names.join(", ")}`;

/** @param {string} problem @returns {never} */
function refuse(problem) {
  console.error(`${problem}\n\n${usage}`);
  process.exit(2);
}

function parse() {
  try {
    return parseArgs({
      options: {
        turnscribe: { type: "string" },
        scenario: { type: "string", multiple: true },
        keep: { type: "string" },
        newest: { type: "boolean" },
        help: { type: "boolean", short: "h" },
      },
    }).values;
  } catch (error) {
    return refuse(/** @type {Error} */ (error).message);
  }
}

/** @returns {{ binary: string, picked: import("./scenarios.js").Scenario[], keep?: string, newest: boolean }} */
export function readOptions() {
  const { turnscribe, scenario = names, keep, newest = false, help } = parse();
  if (help) {
    console.log(usage);
    process.exit(0);
  }
  const binary = path.resolve(turnscribe ?? fileURLToPath(new URL("../../target/release/turnscribe", import.meta.url)));
  if (!existsSync(binary)) refuse(`${binary} does not exist. Run cargo build --release, or pass --turnscribe.`);
  for (const name of scenario) if (!names.includes(name)) refuse(`There is no scenario named ${name}.`);
  return { binary, picked: scenarios.filter(({ name }) => scenario.includes(name)), keep, newest };
}
