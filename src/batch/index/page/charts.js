// @ts-check

// The charts of the rows that the filter keeps. Their axes span the whole batch, so that it shows
// when a failure had not yet begun and when it had stopped.

/**
 * @typedef {object} Bar
 * @property {string} name
 * @property {Partial<Choice>} filter What a click on it chooses.
 * @property {Row[]} rows
 * @property {number} all How many rows it has without a filter.
 */

const TIMES = ROWS.map((row) => row.time).filter(Number.isFinite).sort((a, b) => a - b);
const MOST_BARS = 60;
const LABEL_PIXELS = 56;
const DAY = 86_400_000;
/** @type {[string, number, number[]][]} */
const UNITS = [
  ["second", 1000, [1, 5, 15, 30]],
  ["minute", 60_000, [1, 5, 15, 30]],
  ["hour", 3_600_000, [1, 3, 6, 12]],
];

/**
 * To the day, the minute or the second: the coarsest that all of `marks` are whole in.
 * @type {(time: number, ...marks: number[]) => string}
 */
function clock(time, ...marks) {
  const areWhole = (/** @type {number} */ unit) => marks.every((mark) => mark % unit === 0);
  return iso(time).replace("T", " ").slice(0, areWhole(DAY) ? 10 : areWhole(60_000) ? 16 : 19);
}

/** @type {(period: Period) => string} */
function periodName({ start, end }) {
  const [first, last] = [start, end - 1].map((time) => clock(time, start, end));
  return first === last ? `${first} UTC` : `${first} to ${last} UTC`;
}

/** @type {(length: number) => { step: number, name: string }} */
function barWidth(length) {
  const widths = UNITS.flatMap(([noun, unit, counts]) => counts.map((it) => ({ step: it * unit, name: counted(it, noun) })));
  const days = Math.ceil(length / MOST_BARS / DAY);
  return widths.find(({ step }) => length / step <= MOST_BARS) ?? { step: days * DAY, name: counted(days, "day") };
}

/**
 * A chosen period is the axis, so a click on a bar zooms in.
 * @type {(rows: Row[], period?: Period) => void}
 */
function drawOverTime(rows, period) {
  if (!TIMES.length) return;
  const { start, end } = period ?? { start: TIMES[0], end: TIMES[TIMES.length - 1] + 1000 };
  const { step, name } = barWidth(end - start);
  /** @type {(row: Row) => number} */
  const slot = (row) => Math.floor(row.time / step) * step;
  const [kept, all] = [rows, ROWS].map((it) => Map.groupBy(it, slot));
  const bars = [];
  for (let at = Math.floor(start / step) * step; at < end; at += step) {
    const own = { start: at, end: at + step };
    bars.push({ name: periodName(own), filter: { time: periodText(own) }, rows: kept.get(at) ?? [], all: all.get(at)?.length ?? 0 });
  }
  const ends = [start, end - 1].map((time) => `${clock(time, step)} UTC`);
  draw(find("#over-time"), bars, rows, ends, `a bar is ${name}; `);
}

/** @type {(rows: Row[]) => void} */
function drawByVersion(rows) {
  if (VERSIONS.length < 2) return;
  /** @type {Map<string, Bar>} */
  const bars = new Map(VERSIONS.map((version) => [version, { name: version, filter: { version }, rows: [], all: 0 }]));
  /** @type {(row: Row) => Bar[]} */
  const barsOf = (row) => row.versions.flatMap((version) => bars.get(version) ?? []);
  ROWS.flatMap(barsOf).forEach((bar) => bar.all++);
  rows.forEach((row) => barsOf(row).forEach((bar) => bar.rows.push(row)));
  const figure = find("#by-version");
  figure.hidden = false;
  const isRoomy = find(".bars", figure).clientWidth / VERSIONS.length >= LABEL_PIXELS;
  figure.classList.toggle("roomy", isRoomy);
  // With no room for a label under each bar, the legend says where the bars begin.
  const first = isRoomy ? undefined : VERSIONS.find((version) => bars.get(version)?.rows.length);
  const labels = isRoomy ? VERSIONS : [VERSIONS[0], ...VERSIONS.slice(-1)];
  draw(figure, [...bars.values()], rows, labels, first ? `first in ${first}; ` : "");
}

/** @type {(figure: HTMLElement, bars: Bar[], rows: Row[], labels: string[], scale: string) => void} */
function draw(figure, bars, rows, labels, scale) {
  const peak = Math.max(...bars.map((bar) => bar.rows.length));
  const covered = new Set(bars.flatMap((bar) => bar.rows)).size;
  const whole = counted(rows.length, rows.length < ROWS.length ? "matching recording" : "recording");
  figure.hidden = false;
  find(".covers", figure).textContent = `covers ${covered} of ${whole}`;
  find(".bars", figure).replaceChildren(...bars.map((bar) => column(bar, peak)));
  find(".axis", figure).replaceChildren(...labels.map((label) => make("span", "", label)));
  find(".scale", figure).textContent = `${scale}the tallest is ${peak}`;
}

/** @type {(bar: Bar, peak: number) => HTMLElement} */
function column({ name, filter, rows, all }, peak) {
  const byTone = Map.groupBy(rows, ({ verdict }) => (verdict === "failed" || verdict === "suspect" ? verdict : "other"));
  const element = make(rows.length ? "button" : "span", "bar");
  const counts = [];
  for (const tone of /** @type {const} */ (["failed", "suspect", "other"])) {
    const count = byTone.get(tone)?.length;
    if (!count) continue;
    element.appendChild(make("i", tone)).style.height = `${(100 * count) / peak}%`;
    counts.push(`${count} ${tone}`);
  }
  element.title = `${name}: ${counts.join(", ") || "none"} of ${counted(all, "recording")}`;
  if (rows.length) element.addEventListener("click", () => filterBy(filter));
  return element;
}

