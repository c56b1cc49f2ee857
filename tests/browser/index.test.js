import assert from "node:assert/strict";
import { test } from "node:test";
import { event, open, save, turnscribe } from "./support.js";

const VERSIONS = ["0.98.0", "0.99.0", "0.100.0-alpha.2", "0.100.0-alpha.10", "0.100.0", "0.101.0"];
const LONG = `the ledger refused ${"a very long and dull request, ".repeat(7)}says the quartermaster`;

// A Claude Code session in the nth hour of March. A new version comes out every 200 hours.
function session(n, { apiError, tool, error }) {
  const record = (own, at) => ({
    ...own,
    uuid: `${n}-${at}`,
    parentUuid: null,
    sessionId: `s${n}`,
    isSidechain: false,
    timestamp: new Date(Date.UTC(2026, 2, 1, n)).toISOString(),
    version: VERSIONS[Math.floor(n / 200)],
  });
  const user = (content) => ({ type: "user", message: { content } });
  const usage = { input_tokens: n * 1e6, output_tokens: 1 };
  const model = n === 7 ? "rare-model" : "usual-model";
  const reply = (content, stop_reason) => ({ type: "assistant", message: { id: stop_reason, model, content, stop_reason, usage } });
  const call = [
    reply([{ type: "tool_use", id: "c", name: tool, input: {} }], "tool_use"),
    user([{ type: "tool_result", tool_use_id: "c", is_error: true, content: error }]),
  ];
  const refusal = { type: "assistant", isApiErrorMessage: true, message: { model: "<synthetic>", content: apiError } };
  return [user("Go"), ...(tool ? call : []), apiError ? refusal : reply("Done", "end_turn")].map(record);
}

// 240 groups of two, 30 single cases, and ten rate limits that begin with the second alpha.
function fault(n) {
  if (n >= 700 && n % 50 === 1) return { apiError: "API Error: 429 <b>Too many</b> requests" };
  if (n % 5 === 0 || n % 5 === 2) return { tool: `pair_${Math.floor(n / 5)}`, error: "disk full" };
  if (n % 40 === 3) return { tool: `single_${n}`, error: n === 3 ? LONG : "no route" };
  return {};
}

for (let n = 0; n < 1200; n++) save(`archive/${n % 2 ? "odd/deeper" : "even"}/run #${n}.jsonl`, session(n, fault(n)));
save("archive/undated.ndjson", [event("agent.turn_start", { userPrompt: "Go" }), event("agent.turn_end", { finalContent: "Done" })]);
save("archive/broken.json", [{ no: "recording" }]);
assert.throws(() => turnscribe("batch", "archive", "-o", "triage", "--report", "html"), { status: 4 });

const index = (choice = "", options) => open(`triage/index.html#${choice}`, options);
const column = (page, name) => page.locator(`td.${name}`).allTextContents();
const matches = (page) => page.locator("#matches").innerText();
const bars = (page, chart) => page.locator(`${chart} button.bar`).evaluateAll((all) => all.map((bar) => bar.title));
const press = (page, name) => page.getByRole("button", { name }).first().click();
const isInView = (locator) => locator.evaluate((it) => it.getBoundingClientRect().top >= 0 && it.getBoundingClientRect().top < innerHeight);

test("a group says when it began and in which version, and the charts follow it", async () => {
  const { page, trouble } = await index();
  assert.equal(await page.locator("h1").innerText(), "1202 recordings, 520 with a fault, in 271 groups; 1 could not be read");
  assert.equal(await page.locator("#over-time .covers").innerText(), "covers 1200 of 1202 recordings");
  assert.deepEqual(await page.locator("#by-version .axis span").allInnerTexts(), VERSIONS);

  const group = page.locator("#groups li").first();
  assert.match(await group.innerText(), /2026-03-30 05:00:00 to 2026-04-17 23:00:00 UTC\s+in 0.100.0-alpha.10 to 0.101.0/);
  await press(page, "List all 10");
  assert.equal(await page.locator("#over-time .covers").innerText(), "covers 10 of 10 matching recordings");
  assert.equal((await bars(page, "#over-time"))[0], "2026-03-30 UTC: 1 failed of 24 recordings");
  assert.deepEqual(await bars(page, "#by-version"), [
    "0.100.0-alpha.10: 2 failed of 200 recordings",
    "0.100.0: 4 failed of 200 recordings",
    "0.101.0: 4 failed of 200 recordings",
  ]);
  assert.equal(await page.locator("td b, #groups b b").count(), 0);
  await page.setViewportSize({ width: 320, height: 700 });
  await page.getByText("first in 0.100.0-alpha.10; the tallest is 4").waitFor();

  await group.locator("summary").click();
  await group.locator("dt:text('First') + dd a").click();
  assert.match(decodeURIComponent(page.url()), /run #701.jsonl\/report.html$/);
  assert.deepEqual(trouble, []);
});

test("a bar filters by its version, or zooms in on its period", async () => {
  const { page } = await index();
  await page.locator("#by-version .bar").nth(1).click();
  assert.deepEqual(new Set(await column(page, "version")), new Set(["0.99.0"]));
  await page.locator("#over-time button.bar").nth(1).click();
  assert.deepEqual([await page.locator("#time").innerText(), await matches(page)], ["2026-03-10 UTC", "24 of 24 shown"]);
  assert.equal((await bars(page, "#over-time")).length, 24);
  await press(page, "Clear");
  assert.equal(await matches(page), "200 of 1202 shown");
});

test("every group can be listed, and the single cases share one line", async () => {
  const { page } = await index();
  assert.equal(await page.locator("#groups li").count(), 6);
  await press(page, "List all 30");
  assert.equal(await matches(page), "30 of 30 shown");
  await page.locator("#group").click();
  await press(page, "Show all 241 that repeat");
  await page.locator("#order").selectOption("Newest first");
  assert.match(await page.locator("#groups li").first().innerText(), /pair_239 failed/);
  await page.locator("#groups li").nth(240).getByRole("button").click();
  assert.deepEqual(await column(page, "time"), ["2026-03-01 00:00:00", "2026-03-01 02:00:00"]);
  assert.ok(await isInView(page.locator("tbody tr").first()));
});

test("search covers the whole message, rule, category, model and version, and not the labels", async () => {
  const { page } = await index();
  const expected = { Quartermaster: 1, "turn-failed": 10, rate_limited: 10, "rare-model": 1, "alpha.10": 200, "alpha.10 429": 2, "known format": 1, category: 0 };
  for (const [words, count] of Object.entries(expected)) {
    await page.locator("#search").fill(words);
    assert.equal(await page.locator("tbody tr").count(), count, words);
  }
  assert.equal(await matches(page), "None matches");
});

test("List all 10 lists ten after a search and a filter", async () => {
  const { page } = await index("q=alpha&verdict=failed&version=0.100.0-alpha.10");
  assert.deepEqual(await page.locator("#groups .count").allInnerTexts(), ["2 of 10"]);
  await press(page, "List all 10");
  assert.deepEqual([await matches(page), await page.locator("#search").inputValue()], ["10 of 10 shown", ""]);
});

test("Back, a reload and a shared link keep the filter, the search, the sort and the place", async () => {
  const { page, trouble } = await index();
  const state = (it) => Promise.all([matches(it), column(it, "path"), it.locator("#search").inputValue(), it.locator("#verdict").inputValue(), it.locator("th[aria-sort]").allTextContents()]);
  const untouched = await state(page);
  await page.locator("#search").pressSequentially("disk full");
  await page.locator("#verdict").selectOption("with a fault");
  await press(page, "Tokens");
  await press(page, "Show more");
  const chosen = await state(page);
  assert.deepEqual([chosen[0], ...chosen.slice(2)], ["400 of 480 shown", "disk full", "fault", ["Tokens"]]);
  assert.deepEqual(await state((await index(page.url().split("#")[1])).page), chosen);
  await page.reload();
  assert.deepEqual(await state(page), chosen);

  const link = page.locator("td.path a").nth(300);
  await link.click();
  await page.waitForURL(/report.html/);
  await page.goBack();
  assert.deepEqual(await state(page), chosen);
  await page.waitForFunction(() => scrollY > 0);
  assert.ok(await isInView(link));
  for (const _ of ["sort", "verdict", "search"]) await page.goBack();
  assert.deepEqual(await state(page), untouched);
  assert.deepEqual(trouble, []);
});

test("a link finds its group by any of its fingerprints", async () => {
  for (const [n, table] of ["orders", "stock"].entries()) save(`locks/${n}.jsonl`, session(n, { tool: "db", error: `table ${table} is locked` }));
  save("locks/fine.jsonl", session(2, {}));
  turnscribe("batch", "locks", "-o", "locked");
  const ids = await (await open("locked/index.html")).page.locator("dt:text-is('Id') + dd").allTextContents();
  assert.equal(new Set(ids).size, 2);
  for (const id of ids) assert.equal(await matches((await open(`locked/index.html#group=${id}`)).page), "2 of 2 shown");
});

test("versions sort by release, and blanks come last in both directions", async () => {
  const { page } = await index("rows=2000&sort=version");
  assert.deepEqual([...new Set(await column(page, "version"))], [...VERSIONS, ""]);
  for (const name of ["cause", "time", "version", "turns", "tokens"]) {
    for (const sort of [name, `-${name}`]) {
      await page.goto(page.url().replace(/sort=.*/, `sort=${sort}`));
      await page.locator(`th.${name}[aria-sort=${sort === name ? "ascending" : "descending"}]`).waitFor();
      const cells = await column(page, name);
      assert.equal(cells.indexOf(""), cells.filter(Boolean).length, sort);
    }
  }
  assert.equal((await column(page, "tokens"))[0], "2,394,000,002");
});

test("search and table stay at hand, and the cause in view, at any width", async () => {
  for (const width of [320, 800, 1100, 1400]) {
    const { page } = await index("groups=all&time=2026-03-01T00:00:00Z/2026-04-20T05:00:01Z", { viewport: { width, height: 700 } });
    await page.locator("#groups li").last().scrollIntoViewIfNeeded();
    assert.ok(await isInView(page.locator("#search")));
    await press(page, "Table");
    await page.locator("#search").fill("failed");
    assert.ok(await isInView(page.locator("td.cause").first()));
    const faults = await page.evaluate(() => {
      document.querySelectorAll("details").forEach((fold) => (fold.open = true));
      const all = (selector) => [...document.querySelectorAll(selector)];
      const lines = (cell) => {
        const range = new Range();
        range.selectNodeContents(cell);
        return range.getClientRects().length;
      };
      const overflows = (it) => it.scrollWidth > it.clientWidth + 1;
      return [...all("html, .sheet, th, td").filter(overflows), ...all("td.tokens").filter((it) => lines(it) > 1)].map((it) => it.className);
    });
    assert.deepEqual(faults, [], `at ${width} px`);
  }
});

test("with scripts off every row and group shows, and a report leads back to the index", async () => {
  const { page } = await index("", { javaScriptEnabled: false });
  assert.deepEqual([await page.locator("tbody tr:visible").count(), await page.locator("#groups li:visible").count()], [1202, 242]);
  assert.equal(await page.locator("nav:visible, [data-list]:visible").count(), 0);
  await page.locator("tbody a").first().click();
  await page.locator("a.back").click();
  assert.match(page.url(), /triage\/index.html$/);
});

test("10,000 rows can be filtered and sorted, with only a page of them in the document", async () => {
  for (let n = 0; n < 10000; n++) {
    const ending = n % 10 ? event("agent.turn_end", { finalContent: "Done", totalInputTokens: n }) : event("error.fatal", { error: "503" });
    save(`many/run #${n}.ndjson`, [event("agent.turn_start", { userPrompt: "Go" }), ending]);
  }
  turnscribe("batch", "many", "-o", "large", "--index-only");
  const { page, trouble } = await open("large/index.html");
  assert.equal(await page.locator("tbody tr").count(), 200);
  assert.deepEqual(await page.locator("th").allTextContents(), ["Recording", "Verdict", "Cause", "Turns", "Tokens"]);
  await press(page, "Tokens");
  assert.match((await column(page, "path"))[0], /^run #9999.ndjson/);
  await page.locator("#verdict").selectOption("failed");
  await press(page, "Show more");
  assert.equal(await matches(page), "400 of 1000 shown");
  assert.deepEqual(trouble, []);
});
