import assert from "node:assert/strict";
import { test } from "node:test";
import { event, open, save, turnscribe } from "./support.js";

const HOSTILE = '<img src=x onerror=alert(1)> "a&b" #1';
const labels = {};
let runs = 0;

function add(count, model, passed, tool) {
  for (let n = 0; n < count; n++) {
    const failure = [event("stream.tool_start", { toolCallId: "c", toolName: tool, args: {} }), event("stream.tool_end", { toolCallId: "c", result: "disk full", error: true })];
    save(`runs/${++runs}.ndjson`, [event("agent.turn_start", { userPrompt: "Go" }), ...(tool ? failure : []), event("agent.turn_end", { finalContent: "Done" })]);
    labels[`${runs}.ndjson`] = { model, passed, trial: runs };
  }
}

// The largest group is harmless, and the one that goes with failure is smaller.
add(6, "steady", true, "noisy");
add(1, "steady", false, "grave");
add(3, HOSTILE, false, "grave");
add(1, HOSTILE, false, "rare");
add(1, "other", false, "odd");
add(2, "other", true);
save("labels.json", [labels]);
turnscribe("batch", "runs", "-o", "models", "--labels", "labels.json", "--by", "model", "--baseline", "steady");
turnscribe("groups", "models", "-o", "trials", "--by", "trial");

const matches = (page) => page.locator("#matches").innerText();
const values = (page) => page.locator("#values .name:visible").allInnerTexts();
const titles = (page) => page.locator("#groups summary b").allInnerTexts();

test("a click on a value filters the page, and the address keeps it", async () => {
  const { page, trouble } = await open("models/index.html");
  assert.deepEqual(await values(page), [HOSTILE, "other", "steady"]);
  const name = page.locator("#values .name button").first();
  await name.click();
  await page.reload();
  assert.deepEqual([await matches(page), await page.locator("#value").innerText()], ["4 of 4 shown", `model: ${HOSTILE}`]);
  assert.deepEqual(await page.locator("#groups .count").allInnerTexts(), ["3 of 4", "1 of 2"]);
  assert.equal(await name.getAttribute("aria-pressed"), "true");
  await name.click();
  assert.equal(await matches(page), "14 of 14 shown");
  await page.locator("#passed").selectOption("did not pass");
  assert.equal(await matches(page), "6 of 6 shown");
  await page.goBack();
  await page.goBack();
  assert.equal(await matches(page), "4 of 4 shown");
  assert.deepEqual(trouble, []);
});

test("a reason and a line of the baseline list just their runs", async () => {
  const { page } = await open("models/index.html");
  await page.locator("#values .reasons button").first().click();
  assert.equal(await matches(page), "3 of 3 shown");
  assert.match(await page.locator(".risen").first().innerText(), /more\s+3 of 4, against 1 of 7\s+grave failed/);
  await page.locator("#baseline").getByRole("button", { name: /rare failed/ }).click();
  assert.match(await page.locator("#recordings tbody").innerText(), /^11.ndjson/);
  assert.equal(await matches(page), "1 of 1 shown");
});

test("groups show their pass rate, and go by it until size is asked for", async () => {
  const { page } = await open("models/index.html");
  assert.deepEqual(await titles(page), ["grave failed: disk full", "noisy failed: disk full"]);
  assert.deepEqual(await page.locator("#groups summary .quiet").allInnerTexts(), ["0 of 4 (0%) passed", "6 of 6 (100%) passed"]);
  await page.locator("#order").selectOption("Largest first");
  assert.equal((await titles(page))[0], "noisy failed: disk full");
});

test("many values fold, but not the chosen one, and none without scripts", async () => {
  const { page } = await open("trials/index.html#value=14");
  assert.equal((await values(page)).length, 11);
  await page.getByRole("button", { name: "Show all 14" }).click();
  assert.equal((await values(page)).length, 14);
  assert.equal((await values((await open("trials/index.html", { javaScriptEnabled: false })).page)).length, 14);
});

test("the values and the baseline fit at any width", async () => {
  for (const width of [320, 800, 1100, 1400]) {
    const { page } = await open("models/index.html#value=other&group=single&time=2026-03-01T00:00:00Z/2026-04-20T05:00:01Z", { viewport: { width, height: 700 } });
    const overflowing = (all) => all.filter((it) => it.scrollWidth > it.clientWidth + 1).map((it) => it.className);
    assert.deepEqual(await page.locator("html, .sheet, th, td").evaluateAll(overflowing), [], `at ${width} px`);
  }
});
