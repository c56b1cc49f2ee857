// The reader keeps their place in a long session.
import assert from "node:assert/strict";
import { test } from "node:test";
import { TURNS, saveSession } from "./session.js";
import { isUncovered, open, search, settled, turnscribe } from "./support.js";

turnscribe(saveSession("in"), "-o", "out", "--report", "html");
const current = (page) => page.locator(".step.current").getAttribute("id");

async function topOf(page, id) {
  await settled(page);
  return page.evaluate((id) => document.getElementById(id).getBoundingClientRect().top, id);
}

async function assertStill(page, id, top, after) {
  const now = await topOf(page, id);
  assert.ok(Math.abs(now - top) < 2, `after ${after}, ${id} moved from ${top} to ${now}`);
}

test("filtering and expanding do not move the current step", async () => {
  const { page, trouble } = await open("out/report.html#c1-t20-s6");
  const top = await topOf(page, "c1-t20-s6");
  for (const control of ["#failures", "#failures", "#expand", "#expand", "#failures", "#expand"]) {
    await page.locator(control).click();
    await assertStill(page, "c1-t20-s6", top, control);
  }
  assert.equal(await current(page), "c1-t20-s6");
  assert.deepEqual(trouble, []);
});

test("a step that the filter hid comes back to where it was", async () => {
  const { page } = await open("out/report.html#c1-t20-s4");
  const top = await topOf(page, "c1-t20-s4");
  await page.keyboard.press("f");
  await assertStill(page, "c1-t20-s6", top, "filtering");
  await page.keyboard.press("f");
  await assertStill(page, "c1-t20-s4", top, "ending the filter");
});

test("a search begins at what is on screen, and clearing it moves nothing", async () => {
  const { page } = await open("out/report.html#c1-t12");
  assert.match(await search(page, "source 39"), /^12 of/);
  const top = await topOf(page, "c1-t12-s2");
  await search(page, "");
  await assertStill(page, "c1-t12-s2", top, "clearing");
});

test("the first letters of a word that is not found lead nowhere for good", async () => {
  const { page } = await open("out/report.html#c1-t12-s4");
  const top = await topOf(page, "c1-t12-s4");
  for (const typed of ["nee", "needle", "needless"]) await search(page, typed);
  await assertStill(page, "c1-t12-s4", top, "finding nothing");
});

test("a long result does not catch the wheel, and folds back to where its button is", async () => {
  const { page } = await open("out/report.html#c1-t2-s8");
  await page.locator("#c1-t2-s8 .clamp").hover();
  const before = await page.evaluate(() => scrollY);
  await page.mouse.wheel(0, 100);
  await page.waitForFunction((before) => scrollY === before + 100, before);
  await page.locator("#c1-t2-s8").getByText("Show all").click();
  await page.mouse.wheel(0, 3000);
  await page.waitForFunction((before) => scrollY > before + 3000, before);
  await page.locator("#c1-t2-s8").getByText("Show less").click();
  assert.ok(await isUncovered(page.locator("#c1-t2-s8").getByText("Show all")));
});

test("j goes on from what is on screen", async () => {
  const { page } = await open("out/report.html#c1-t1-s2");
  await settled(page);
  await page.evaluate(() => document.getElementById("c1-t25").scrollIntoView());
  await settled(page);
  const visited = [];
  for (const key of "jjjk") {
    await page.keyboard.press(key);
    visited.push(await current(page));
  }
  assert.deepEqual(visited, ["c1-t25-user", "c1-t25-s2", "c1-t25-s4", "c1-t25-s2"]);
});

test("the cause link works again and again, and under a filter and a search", async () => {
  const { page } = await open("out/report.html");
  for (const before of [() => {}, () => {}, () => page.keyboard.press("f"), () => search(page, "run 3")]) {
    await before();
    await page.locator("#outline .top").click();
    await page.locator("#where a").click();
    assert.ok(await isUncovered(page.locator(`#c1-t${TURNS}-end .tag`)));
  }
});

test("the outline follows the reader, and opens on a phone", async () => {
  const { page } = await open("out/report.html#c1-t22-s4");
  await page.locator("#outline [aria-current]").getByText("Task number 22").waitFor();
  assert.ok(await isUncovered(page.locator("#outline [aria-current]")));

  const { page: phone } = await open("out/report.html#c1-t22-s4", { viewport: { width: 320, height: 640 } });
  await phone.locator("#show-outline").click();
  await phone.locator("#outline").getByText("Task number 5").click();
  assert.ok(await isUncovered(phone.locator("#c1-t5-user .lines")));
});

test("a sub-agent goes by its name, and links back to its call", async () => {
  const { page } = await open("out/report.html");
  await page.locator("#outline").getByText("scout: Survey the tests").click();
  assert.ok(await isUncovered(page.locator(".nested > summary").getByText("scout: Survey the tests")));
  await page.locator("#c2 .return a").click();
  assert.equal(await current(page), "c1-t3-s8");
  assert.ok(await isUncovered(page.locator("#c1-t3-s8 > .who")));
});

test("every step has a link of its own, and every link has a target", async () => {
  const { page } = await open("out/report.html");
  const broken = await page.evaluate(() => [
    ...[...document.querySelectorAll(".step")].filter((it) => it.querySelector("a").hash !== `#${it.id}`),
    ...[...document.querySelectorAll("a")].filter((it) => document.querySelectorAll(it.getAttribute("href")).length !== 1),
  ].map((it) => it.outerHTML));
  assert.deepEqual(broken, []);
});

test("after Back and reload, the controls agree with the page", async () => {
  const { page, trouble } = await open("out/report.html#c1-t10-s6");
  for (const control of ["#failures", "#expand", "#theme"]) await page.locator(control).click();
  await search(page, "broken");
  await page.keyboard.press("Enter");
  const top = await topOf(page, "c1-t11-s6");
  const state = () =>
    page.evaluate(() => ({
      controls: [search.value, failures.checked, expand.textContent, document.getElementById("matches").value],
      page: [document.documentElement.className, document.querySelector("#c1-t1-s2").checkVisibility()],
      counts: ["mark", "details[open]"].map((it) => document.querySelectorAll(it).length),
    }));
  const before = await state();
  assert.deepEqual(before.controls, ["broken", true, "Fold all", "11 of 30 matches among the failures"]);

  const ways = {
    reload: () => page.reload(),
    "Back from another page": () => page.goto("about:blank").then(() => page.goBack()),
    "Back from a link that ended the filter": async () => {
      await page.locator("#outline .agent").click();
      await page.locator("#failures").uncheck();
      await page.goBack();
    },
  };
  for (const [name, leaveAndReturn] of Object.entries(ways)) {
    await leaveAndReturn();
    await assertStill(page, "c1-t11-s6", top, name);
    assert.deepEqual(await state(), before, name);
  }
  assert.deepEqual(trouble, []);
});
