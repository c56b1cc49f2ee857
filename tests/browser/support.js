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

/** Waits until the page has stopped placing itself. */
export const settled = (page) =>
  page.evaluate(async () => {
    for (let frame = 0; frame < 8; frame++) await new Promise(requestAnimationFrame);
  });

/** Types into a report's search box, and gives what the page then says. */
export async function search(page, query) {
  await page.evaluate(() => (document.getElementById("matches").value = "…"));
  await page.locator("#search").fill(query);
  await page.waitForFunction(() => document.getElementById("matches").value !== "…");
  await settled(page);
  return page.locator("#matches").textContent();
}

/** Whether a reader sees it: on screen, not scrolled away inside its box, and under nothing else. */
export async function isUncovered(locator) {
  await settled(locator.page());
  return locator.evaluate((element) => {
    const { x, y, width, height } = element.getClientRects()[0];
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
}
