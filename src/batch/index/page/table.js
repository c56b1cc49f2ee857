// @ts-check

// The rows of the table: which of them a choice keeps, and in what order.

/**
 * @typedef {object} Row
 * @property {HTMLElement} element
 * @property {string} text All that a search looks at, in lower case.
 * @property {string} verdict
 * @property {string[]} versions
 * @property {number} time NaN if it has none.
 * @property {Record<string, string | number>} keys By column. A blank is an empty text or NaN.
 */

/** @type {(id: string) => string[]} */
const optionsOf = (id) => findAll(`#${id} option`).map((it) => /** @type {HTMLOptionElement} */ (it).value).slice(1);

/** The options are in the order of gravity and of release, which text would not give. */
const [VERDICTS, VERSIONS] = ["verdict", "version"].map(optionsOf);
const ROWS_AT_ONCE = Number(find("#recordings").dataset.shown);
/** The parts of a row that hold its facts, and none of the page's labels. */
const RECORDED = ".path > *, .verdict, .cause > div, summary, dd, .time, .version > *";

/** @type {Row[]} */
const ROWS = findAll("#recordings tbody tr").map((element) => {
  /** @type {(selector: string) => string} */
  const text = (selector) => element.querySelector(selector)?.textContent ?? "";
  /** @type {(selector: string) => string[]} */
  const texts = (selector) => findAll(selector, element).map((it) => it.textContent ?? "");
  /** @type {(selector: string) => number} */
  const number = (selector) => parseFloat(text(selector).replace(/[^\d.]/g, ""));
  const [verdict, versions] = [text(".verdict"), texts(".version > *")];
  const time = Date.parse(`${text(".time").replace(" ", "T")}Z`);
  const keys = {
    path: text(".path > *"),
    verdict: VERDICTS.indexOf(verdict),
    passed: text(".passed"),
    cause: text(".cause > div, summary"),
    time,
    version: versions.length ? VERSIONS.indexOf(versions[0]) : NaN,
    turns: number(".turns"),
    tokens: number(".tokens"),
    cost: number(".cost"),
  };
  element.className = "";
  return { element, text: texts(RECORDED).join(" ").toLowerCase(), verdict, versions, time, keys };
});

/** @type {(choice: Choice) => Row[]} */
function rowsMatching(choice) {
  const words = choice.q.toLowerCase().split(/\s+/);
  const [period, group] = [readPeriod(choice.time), groupNamed(choice.group)];
  return ROWS.filter(
    ({ element, text, verdict, versions, time, keys }) =>
      words.every((word) => text.includes(word)) &&
      (choice.verdict === "fault" ? element.dataset.group : !choice.verdict || verdict === choice.verdict) &&
      (!choice.passed || keys.passed === choice.passed) &&
      (!choice.value || element.dataset.value === choice.value) &&
      (!choice.version || versions.includes(choice.version)) &&
      (!group || element.dataset.group === group) &&
      (!period || (period.start <= time && time < period.end)),
  );
}

/** @type {(rows: Row[], column: string, sign: number) => Row[]} */
function sorted(rows, column, sign) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  /** @type {(key: string | number) => number} */
  const blank = (key) => Number(key === "" || Number.isNaN(key));
  return rows.toSorted(({ keys: { [column]: a } }, { keys: { [column]: b } }) => {
    if (blank(a) || blank(b)) return blank(a) - blank(b);
    return sign * (typeof a === "string" ? compare(a, String(b)) : a - Number(b));
  });
}

/** @type {(rows: Row[], choice: Choice) => void} */
function showTable(rows, choice) {
  const [column, isDescending] = [choice.sort.replace(/^-/, ""), choice.sort.startsWith("-")];
  for (const header of findAll("#recordings th")) {
    header.ariaSort = header.className !== column ? null : isDescending ? "descending" : "ascending";
  }
  const ordered = find("th[aria-sort]") ? sorted(rows, column, isDescending ? -1 : 1) : rows;
  const shown = ordered.slice(0, Math.max(Number(choice.rows) || 0, ROWS_AT_ONCE));
  find("#recordings tbody").replaceChildren(...shown.map((row) => row.element));
  find("#matches").textContent = rows.length ? `${shown.length} of ${rows.length} shown` : "None matches";
  find("#more").hidden = shown.length === rows.length;
}

