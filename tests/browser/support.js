// Runs the binary in a scratch folder, and opens what it wrote in Chromium, from disk.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const project = fileURLToPath(new URL("../..", import.meta.url));
const binary = process.env.TURNSCRIBE ?? path.join(project, "target/release/turnscribe");
const onPath = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath.find(existsSync) });
const scratch = mkdtempSync(path.join(tmpdir(), "turnscribe-"));
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

export const event = (name, payload) => ({ type: `agentfootprint.${name}`, payload });

export function save(name, records) {
  mkdirSync(path.dirname(path.join(scratch, name)), { recursive: true });
  writeFileSync(path.join(scratch, name), records.map((record) => JSON.stringify(record) + "\n").join(""));
  return name;
}

export function turnscribe(...args) {
  execFileSync(binary, args, { cwd: scratch });
}

// `trouble` gathers script errors, policy violations, dialogs and requests for anything but a file.
export async function open(file, options = {}) {
  const page = await (await browser.newContext({ offline: true, ...options })).newPage();
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("console", (message) => message.type() === "error" && trouble.push(message.text()));
  page.on("dialog", (dialog) => trouble.push(`dialog ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith("file:") || trouble.push(request.url()));
  const [name, hash] = file.split("#");
  await page.goto(pathToFileURL(path.join(scratch, name)).href + (hash ? `#${hash}` : ""));
  return { page, trouble };
}
