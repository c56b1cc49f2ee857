// Search and "Failures only" on a long session.
import assert from "node:assert/strict";
import { test } from "node:test";
import { FAILED_CALLS, TURNS, saveSession } from "./session.js";
import { isUncovered, open, search, turnscribe } from "./support.js";

turnscribe(saveSession("in"), "-o", "out", "--report", "html");
const { page, trouble } = await open("out/report.html");
const count = async (query) => Number((await search(page, query)).match(/(\d+) match/)[1]);

test("each match is marked, and Enter steps through them and round", async () => {
  assert.match(await search(page, "BROKEN in run"), new RegExp(`^1 of ${TURNS} matches`));
  assert.equal((await page.locator("mark").allTextContents()).join(""), "broken in run".repeat(TURNS));
  for (const [key, turn] of [["Enter", 2], ["Shift+Enter", 1], ["Shift+Enter", TURNS], ["Enter", 1]]) {
    await page.keyboard.press(key);
    assert.match(await page.locator("#matches").innerText(), new RegExp(`^${turn} of`));
    assert.ok(await isUncovered(page.locator(`#c1-t${turn}-s6 mark.current`).first()), `${key} to turn ${turn}`);
  }
});

test("a match is scrolled into view inside a long result, and inside folds", async () => {
  for (const query of ["the needle", "pelican", "source 39"]) {
    await search(page, query);
    assert.ok(await isUncovered(page.locator("mark.current")), query);
  }
});

test("text is found as it was written, and as it looks", async () => {
  assert.equal(await count('"__main__"'), 1);
  assert.equal(await count('say "when"'), 1);
  assert.equal(await count('{"price":10.0}'), 1);
  assert.equal(await count("with **part** `7`"), 1);
  assert.equal(await count("with part 7, in __main__"), 1);
  assert.equal(await count("Exit code 2"), TURNS);
  assert.ok(await isUncovered(page.locator("mark.current")));
});

test("the page's own labels are not searched", async () => {
  for (const label of ["never returned", "tokens", "Result", "Copy", "Sub-agent", "exit 2"]) assert.equal(await count(label), 0, label);
});

test("what a sub-agent was asked, did and answered counts once", async () => {
  for (const query of ["walrus", "pelican", "heron"]) assert.equal(await count(query), 1, query);
});

test("it says when cut text was not searched", async () => {
  assert.equal(await search(page, "beyond"), "0 matches; the rest of 1 cut value was not searched");
  assert.equal(await count("finale"), 1);
});

test("of very many matches, the last is marked when it is reached", async () => {
  assert.ok((await count("e")) > 4000);
  await page.locator("#outline .top").click();
  await page.locator("#search").press("Shift+Enter");
  assert.ok(await isUncovered(page.locator(`#c1-t${TURNS}-open1 mark.current`)));
  await search(page, "");
  assert.equal(await page.locator("mark").count(), 0);
  assert.deepEqual(trouble, []);
});

test("Escape ends the search", async () => {
  await search(page, "broken");
  await page.keyboard.press("Escape");
  assert.deepEqual([await page.locator("mark").count(), await page.locator("#search").inputValue()], [0, ""]);
});

test("Failures only keeps every failed call, and n reaches each", async () => {
  const { page } = await open("out/report.html");
  await page.locator("#failures").check();
  assert.equal(await page.locator(".call .tag.error:visible").count(), FAILED_CALLS);
  assert.equal(await page.locator(".read:visible, .edit:visible").count(), 0);
  assert.match(await search(page, "size = 25"), /^0 matches among the failures$/);

  const { page: whole } = await open("out/report.html");
  const reached = [];
  for (let presses = 0; presses < FAILED_CALLS; presses++) {
    await whole.keyboard.press("n");
    reached.push(await whole.locator(".step.current .tag.error").count());
  }
  assert.deepEqual(reached, Array(FAILED_CALLS).fill(1));
  assert.equal(await whole.locator(".step.current").getAttribute("id"), `c1-t${TURNS}-s6`);
});
