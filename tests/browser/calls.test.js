// What a long session's page shows: each kind of call, the summary and the charts.
import assert from "node:assert/strict";
import { test } from "node:test";
import { COMMAND, COSTLIEST, FAILED_CALLS, TURNS, saveSession } from "./session.js";
import { event, open, save, turnscribe } from "./support.js";

turnscribe(saveSession("in"), "-o", "out", "--report", "html");
const { page, trouble } = await open("out/report.html", { permissions: ["clipboard-read", "clipboard-write"] });
const textOf = (selector) => page.locator(selector).allTextContents();
const bars = (selector) =>
  page.locator(`#c1 > .overview ${selector}`).evaluateAll((rects) =>
    rects.map((rect) => ({ ...rect.getBoundingClientRect().toJSON(), to: rect.parentElement.getAttribute("href"), title: rect.parentElement.textContent })),
  );

test("an edit is a diff, a write is its content, a plan is a checklist, and JSON is indented", async () => {
  assert.deepEqual(await textOf("#c1-t1-s4 .diff > :is(del, ins)"), ["size = 10\n", "size = 25\n"]);
  assert.deepEqual(await textOf("#c1-t1-s4 .diff b"), ["10", "25"]);
  assert.deepEqual(await textOf(".write > pre"), ["first\nsecond\n"]);
  assert.deepEqual([await textOf(".checklist .done"), await textOf(".checklist .pending")], [["Look"], ["Mend"]]);
  assert.deepEqual(await textOf(".other pre"), [
    '{\n  "query": "say "when"",\n  "limit": 2\n}',
    '{\n  "found": [\n    {\n      "price": 10.0\n    }\n  ]\n}',
  ]);
});

test("a command can be copied, and has its exit code and its colours", async () => {
  await page.locator("#c1-t2-s8 .copy").click();
  await page.getByText("Copied").waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), COMMAND);
  await page.locator("#c1-t1-s6").scrollIntoViewIfNeeded();
  assert.equal(await page.locator("#c1-t1-s6 .exit").innerText(), "exit 2");
  assert.equal(await page.locator("#c1-t1-s6 .output").innerText(), "broken in run 1");
  const [red, green] = await page.locator("#c1-t1-s6 .hue1").evaluate((it) => getComputedStyle(it).color.match(/\d+/g).map(Number));
  assert.ok(red > 2 * green);
  assert.deepEqual(trouble, []);
});

for (const width of [320, 1280]) {
  test(`at ${width} px nothing overflows, and a read is one line that ends with the file's name`, async () => {
    const { page } = await open("out/report.html#c1-t1-s3", { viewport: { width, height: 700 } });
    const [line, name] = await Promise.all([".about", ".name"].map((it) => page.locator(`#c1-t1-s2 ${it}`).boundingBox()));
    assert.ok(line.height < 30 && name.width > 50 && name.x + name.width <= line.x + line.width + 1);
    await page.keyboard.press("e");
    // A group clips what sticks out of it, so the page's own width would not tell.
    const stickingOut = await page.evaluate(() =>
      [...document.querySelectorAll("main, #toolbar, header, .panel, .turn, .step, .nested, summary")]
        .filter((it) => it.scrollWidth > it.clientWidth + 1)
        .map((it) => it.id || it.className),
    );
    assert.deepEqual(stickingOut, []);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
  });
}

test("the summary has a line for each prompt, the files, and totals with the sub-agent", async () => {
  assert.equal(await page.locator(".prompts li").count(), TURNS);
  assert.match((await textOf(".prompts li")).at(-1), /Task number 30.*1 failed call.*incomplete/);
  const summary = await page.locator(".overview").innerText();
  for (const part of [`${FAILED_CALLS} of 141 calls`, "with 1 sub-agent", "31 files changed", "fresh and"]) {
    assert.ok(summary.includes(part), `${part} is not in ${summary}`);
  }
});

test("the tallest bar leads to the turn with the most tokens", async () => {
  const tallest = (await bars(".tokens rect.cached")).sort((a, b) => b.height - a.height)[0];
  assert.equal(tallest.to, `#c1-t${COSTLIEST}`);
});

test("the timeline has parallel calls side by side, and the call that hung", async () => {
  const fetches = (await bars(".timeline rect.tool")).filter((bar) => bar.title.includes("WebFetch")).sort((a, b) => a.y - b.y);
  assert.equal(new Set(fetches.map((bar) => bar.y)).size, 3);
  assert.equal(new Set(fetches.map((bar) => bar.x)).size, 1);
  assert.deepEqual(fetches.map((bar) => Math.round(bar.width / fetches[0].width)), [1, 2, 3]);
  assert.deepEqual((await bars(".timeline rect.hung")).map((bar) => bar.to), [`#c1-t${TURNS}-open1`]);
});

test("thirty calls at once have a lane each", async () => {
  const ids = Array.from({ length: 30 }, (_, id) => `c${id}`);
  const at = (wallClockMs, record) => ({ ...record, meta: { wallClockMs } });
  const begun = ids.map((toolCallId) => at(1000, event("stream.tool_start", { toolCallId, toolName: "wait" })));
  const ended = ids.map((toolCallId) => at(5000, event("stream.tool_end", { toolCallId, result: "", durationMs: 4000 })));
  turnscribe(save("crowd", [at(1000, event("agent.turn_start", { userPrompt: "Go" })), ...begun, ...ended]), "-o", "crowded", "--report", "html");
  const { page } = await open("crowded/report.html");
  const rows = await page.locator("rect.tool").evaluateAll((all) => all.map((it) => it.getAttribute("y")));
  assert.equal(new Set(rows).size, 30);
});

test("a merged bar leads to its slowest step", async () => {
  const merged = (await bars(".timeline rect.tool")).filter((bar) => /Grep.*slowest of/.test(bar.title));
  const slowest = merged.filter((bar) => bar.title.includes("900 ms"));
  assert.deepEqual(slowest.map((bar) => bar.to), [`#c1-t${COSTLIEST}-s48`]);
});

test("each legend names every colour of its chart", async () => {
  for (const chart of await page.locator("#c1 > .overview figure").all()) {
    const [keys, rects] = await Promise.all([
      chart.locator(".key").evaluateAll((all) => all.map((it) => getComputedStyle(it, "::before").backgroundColor)),
      chart.locator("rect:not(.column)").evaluateAll((all) => all.map((it) => getComputedStyle(it).fill)),
    ]);
    assert.ok(keys.length > 2);
    assert.deepEqual(keys.sort(), [...new Set(rects)].sort());
  }
});
