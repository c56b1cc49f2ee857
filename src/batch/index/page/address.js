// @ts-check

// What the reader chose lives in the address, so that Back, a reload and a shared link keep it.

/**
 * @typedef {object} Choice An empty text is the default.
 * @property {string} q The words that a recording must have.
 * @property {string} verdict A verdict, or `fault` for any with a cause.
 * @property {string} passed `yes` or `no`, by the labels.
 * @property {string} value Of the key that the batch is broken down by.
 * @property {string} version
 * @property {string} group A fingerprint of the group, or `single`.
 * @property {string} time A period, as `START/END`.
 * @property {string} sort A column, after a `-` if it descends.
 * @property {string} rows How many rows show.
 * @property {string} order Of the groups.
 * @property {string} groups `all` to show every group.
 * @property {string} values `all` to show every value.
 */

const NO_FILTER = { q: "", verdict: "", passed: "", value: "", version: "", group: "", time: "" };

/** @returns {Choice} */
function readAddress() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return { ...NO_FILTER, sort: "", rows: "", order: "", groups: "", values: "", ...given };
}

/** @type {(choice: Choice) => string} */
function addressOf(choice) {
  const pairs = Object.entries(choice).filter(([, value]) => value);
  const fragment = String(new URLSearchParams(pairs)).replace(/%3A|%2F/g, decodeURIComponent);
  return location.href.split("#")[0] + (fragment && `#${fragment}`);
}

/** @typedef {{ start: number, end: number }} Period In milliseconds, without its end. */

/** @type {(text: string) => Period | undefined} */
function readPeriod(text) {
  const [start, end] = text.split("/").map(Date.parse);
  return start < end ? { start, end } : undefined;
}

/** @type {(time: number) => string} */
const iso = (time) => new Date(time).toISOString().replace(".000", "");

/** @type {(period: Period) => string} */
const periodText = ({ start, end }) => `${iso(start)}/${iso(end)}`;

