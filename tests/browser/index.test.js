import assert from "node:assert/strict";
import { test } from "node:test";
import { event, open, save, turnscribe } from "./support.js";

function archive(folder, count) {
  for (let n = 0; n < count; n++) {
    const meta = { wallClockMs: 1790000000000 + n * 60000 };
    const ending = n % 10 ? event("agent.turn_end", { finalContent: "Done", totalInputTokens: n }) : event("error.fatal", { error: `${n % 20 ? 429 : 503} <b>bold</b>` });
    save(`${folder}/run #${n}.ndjson`, [{ ...event("agent.turn_start", { userPrompt: "Go" }), meta }, ending]);
  }
}
const firstCell = (page) => page.locator("tbody td").first().innerText();

test("10,000 rows can be filtered and sorted, with only a page of them in the document", async () => {
  archive("many", 10000);
  turnscribe("batch", "many", "-o", "large", "--index-only");
  const { page, trouble } = await open("large/index.html");
  assert.equal(await page.locator("h1").innerText(), "10000 recordings, 1000 with a fault, in 2 groups");
  assert.equal(await page.locator("tbody tr").count(), 200);
  assert.ok((await page.locator("svg rect").count()) > 10);

  await page.getByRole("button", { name: "Tokens" }).click();
  assert.equal(await firstCell(page), "run #9999.ndjson");
  await page.locator("#search").fill("#4321.");
  assert.equal(await page.locator("#matches").innerText(), "1 of 1 shown");
  await page.locator("#search").fill("");
  await page.locator("#verdict").selectOption("failed");
  await page.locator("#more").click();
  assert.equal(await page.locator("#matches").innerText(), "400 of 1000 shown");
  await page.getByRole("button", { name: "List all 500" }).first().click();
  assert.equal(await page.locator("#matches").innerText(), "200 of 500 shown");
  assert.equal(await page.locator("td b, summary b").count(), 0);
  assert.deepEqual(trouble, []);
});

test("with scripts off every row shows, and leads to its report", async () => {
  archive("some", 210);
  turnscribe("batch", "some", "-o", "small", "--report", "html");
  const { page } = await open("small/index.html", { javaScriptEnabled: false });
  assert.equal(await page.locator("tbody tr:visible").count(), 210);
  await page.locator("tbody a").first().click();
  assert.match(await page.locator("h1").innerText(), /The turn failed.*503/);
});
