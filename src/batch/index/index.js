// @ts-check
"use strict";

/** Only this many rows are in the page at once, which keeps 10,000 quick. */
const PAGE = 200;

/** @type {(id: string) => HTMLInputElement} */
const control = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const [search, verdict, groupChip, more] = ["search", "verdict", "group", "more"].map(control);
const body = /** @type {HTMLTableSectionElement} */ (document.querySelector("tbody"));
const rows = Array.from(body.rows, (element) => {
  const cells = Array.from(element.cells, (cell) => cell.textContent ?? "");
  element.className = "";
  return { element, cells, text: `${cells.join(" ")} ${element.dataset.id ?? ""}`.toLowerCase() };
});
let group = "";

/** @param {number} most */
function show(most = PAGE) {
  const query = search.value.trim().toLowerCase();
  const found = rows.filter(
    (row) =>
      row.text.includes(query) &&
      (!verdict.value || row.cells[1] === verdict.value) &&
      (!group || row.element.dataset.group === group),
  );
  body.replaceChildren(...found.slice(0, most).map((row) => row.element));
  control("matches").value = `${Math.min(most, found.length)} of ${found.length} shown`;
  more.hidden = found.length <= most;
  [groupChip.hidden, groupChip.textContent] = [!group, `Group ${group} ✕`];
}

const headers = document.querySelectorAll("th");
headers.forEach((header, column) => {
  header.addEventListener("click", () => {
    const isNumber = header.classList.contains("number");
    const sign = header.ariaSort ? (header.ariaSort === "ascending" ? -1 : 1) : isNumber ? -1 : 1;
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    /** @type {(text: string) => number} */
    const number = (text) => Number(text.replace(/[$,≥]/g, ""));
    const compare = isNumber ? (/** @type {string} */ a, /** @type {string} */ b) => number(a) - number(b) : new Intl.Collator("en", { numeric: true }).compare;
    rows.sort((a, b) => sign * compare(a.cells[column], b.cells[column]));
    show();
  });
});

for (const button of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("button[data-group], #group"))) {
  button.hidden = false;
  button.addEventListener("click", () => {
    group = button.dataset.group ?? "";
    show();
    control("recordings").scrollIntoView();
  });
}
search.addEventListener("input", () => show());
verdict.addEventListener("change", () => show());
more.addEventListener("click", () => show(body.rows.length + PAGE));
document.querySelector("nav")?.removeAttribute("hidden");
show();
