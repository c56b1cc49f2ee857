import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { event, isUncovered, open, project, save, search, turnscribe } from "./support.js";

turnscribe(path.join(project, "samples/agentfootprint/rate-limited.zip"), "-o", "sample", "--report", "html");
const shownSteps = (page) => page.locator(".step:visible").count();

test("it opens at the cause, which links to the evidence", async () => {
  const { page, trouble } = await open("sample/report.html");
  assert.match(await page.locator("h1").innerText(), /429 Too Many Requests/);
  assert.ok((await page.locator("h1").boundingBox()).y < 150);
  await page.keyboard.press("c");
  await page.waitForFunction(() => document.activeElement.id === "c1-t2-end");
  assert.deepEqual(trouble, []);
});

test("a link to a step opens it", async () => {
  const { page } = await open("sample/report.html#c1-t1-s4");
  assert.ok(await page.getByText('"status": "delayed"').isVisible());
});

test("it reads, folds and filters with scripts off", async () => {
  const { page } = await open("sample/report.html", { javaScriptEnabled: false });
  await page.locator("#c1-t1-s2 summary").click();
  assert.ok(await page.getByText("Trail lamp").isVisible());
  assert.ok(await page.locator("#search").isHidden());
  await page.locator("#failures").check();
  assert.equal(await shownSteps(page), 4);
});

test("it has a dark theme and fits a phone", async () => {
  const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await open("sample/report.html", { colorScheme: "light" });
  const { page } = await open("sample/report.html", { colorScheme: "dark", viewport: { width: 360, height: 700 } });
  assert.notEqual(await background(page), await background(light.page));
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await page.locator("#theme").click();
  assert.equal(await background(page), await background(light.page));
});

test("recorded markup stays text", async () => {
  const text = `<img src=x onerror=alert(1)></pre><script>alert(2)</script> ![i](http://127.0.0.1:9/i) [l](javascript:alert(3))`;
  const log = save("<img src=x onerror=alert(4)>", [
    event("agent.turn_start", { userPrompt: `${text}\n\n| a |\n|:-:|\n| b |` }),
    event("stream.tool_start", { toolCallId: "c", toolName: text, args: { text } }),
    event("stream.tool_end", { toolCallId: "c", result: text, error: true }),
  ]);
  turnscribe(log, "-o", "hostile", "--report", "html");
  const { page, trouble } = await open("hostile/report.html");
  assert.equal(await page.locator("img, main script, a:not([href^='#'])").count(), 0);
  assert.equal(await page.locator(".call > summary > b").innerText(), text);
  assert.deepEqual(trouble, []);
});

test("of 5,000 steps only those in sight are laid out, and search finds the last", async () => {
  const steps = Array.from({ length: 2500 }, (_, n) => [
    event("stream.llm_end", { content: `Reading **file ${n}**.`, usage: { input: n, output: 9 }, durationMs: 900 }),
    event("stream.tool_start", { toolCallId: "c", toolName: "read", args: { n } }),
    event("stream.tool_end", { toolCallId: "c", result: `content ${n}.`, durationMs: 30 }),
  ]);
  turnscribe(save("long", steps.flat()), "-o", "large", "--report", "html");
  const { page } = await open("large/report.html");
  await page.locator("#c1-t1-s1").scrollIntoViewIfNeeded();
  const laidOut = await page.evaluate(() =>
    [...document.querySelectorAll(".step[id]")].filter((step) => step.checkVisibility({ contentVisibilityAuto: true })).length,
  );
  assert.ok(laidOut < 500, `${laidOut} steps are laid out`);
  assert.equal(await search(page, "content 2499."), "1 of 1 match");
  assert.ok(await isUncovered(page.locator("#c1-t1-s5000 mark")));
  await search(page, "content 1200.");
  await page.locator("#expand").click();
  assert.ok(await isUncovered(page.locator("#c1-t1-s2402 mark")));
});
