
// Search: finds text in what was recorded, marks it, and steps from match to match.

/** @typedef {{holder: HTMLElement, start: number, end: number, marks: HTMLElement[]}} Match */

/** Marking more at once would stall the page. The rest are marked when they come into sight. */
const MARKED_AT_ONCE = 2000;

/** @type {{holder: HTMLElement, text: string}[] | undefined} */
let recorded;
/** @type {Match[]} */
let matches = [];
/** @type {Map<Element, Match[]>} */
let unmarked = new Map();
/** The position of the current match, or -1. */
let matchAt = -1;
const watcher = new IntersectionObserver((entries) => entries.forEach((it) => it.isIntersecting && mark(it.target)));

/**
 * What was typed, in any case. It also fits JSON that the page has indented, and words as they look
 * without Markdown's marks.
 * @param {string} query
 */
function patternFor(query) {
  const tokens = query.match(/[\p{L}\p{N}]+|\s+|./gu) ?? [];
  const pieces = tokens.map((token, at) => {
    const before = tokens[at - 1];
    const literal = /^\s/.test(token) ? "\\s+" : token.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&");
    if (before === undefined || /[`*]/.test(before + token)) return literal;
    const mayBeIndented = !/\s/.test(before + token) && (/[{[,:]/.test(before) || /[}\]]/.test(token));
    return (mayBeIndented ? "[\\s`*]*" : "[`*]{0,3}") + literal;
  });
  return new RegExp(pieces.join(""), "giu");
}

/** @param {string} query */
function searchFor(query) {
  watcher.disconnect();
  for (const { marks } of matches) marks.forEach((it) => it.replaceWith(...it.childNodes));
  for (const holder of new Set(matches.map((match) => match.holder))) holder.normalize();
  [matches, unmarked, matchAt] = [[], new Map(), -1];
  if (!query) return;

  recorded ??= findAll(".recorded").map((holder) => ({ holder, text: holder.textContent ?? "" }));
  const pattern = patternFor(query);
  for (const { holder, text } of recorded) {
    const found = Array.from(text.matchAll(pattern), (it) => ({ holder, start: it.index, end: it.index + it[0].length, marks: [] }));
    if (found.length === 0 || isFilteredOut(holder)) continue;
    unmarked.set(holder, found);
    if (matches.length < MARKED_AT_ONCE) mark(holder);
    else watcher.observe(holder);
    found.forEach((match) => matches.push(match));
  }
}

/** Wraps the matches in one holder. A match may run through several elements. @param {Element} holder */
function mark(holder) {
  const pending = unmarked.get(holder) ?? [];
  unmarked.delete(holder);
  const walker = document.createTreeWalker(holder, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (pending.length > 0 && walker.nextNode()) nodes.push(/** @type {Text} */ (walker.currentNode));
  let [offset, next] = [0, 0];
  for (const node of nodes) {
    const pieces = document.createDocumentFragment();
    let done = 0;
    for (let match; (match = pending[next]) && match.start < offset + node.length; next++) {
      const [start, end] = [Math.max(match.start - offset, 0), Math.min(match.end - offset, node.length)];
      const marked = make("mark", "", node.data.slice(start, end));
      pieces.append(node.data.slice(done, start), marked);
      match.marks.push(marked);
      done = end;
      if (match.end > offset + node.length) break;
    }
    offset += node.length;
    if (done === 0) continue;
    pieces.append(node.data.slice(done));
    node.replaceWith(pieces);
  }
}

/** Makes the match at this position the current one, without going there. @param {number} position */
function selectMatch(position) {
  matches[matchAt]?.marks.forEach((it) => it.classList.remove("current"));
  matchAt = position < matches.length ? position : -1;
  if (matchAt < 0) return;
  mark(matches[matchAt].holder);
  matches[matchAt].marks.forEach((it) => it.classList.add("current"));
}

/** Goes on from the current match if it is in sight, and else from what is on screen. @param {1 | -1} direction */
function goToMatch(direction) {
  if (matches.length === 0) return;
  const here = readingPlace()?.step;
  const isAhead = (/** @type {Match} */ { holder }) =>
    !here || scrollY === 0 || here.compareDocumentPosition(holder) & Node.DOCUMENT_POSITION_FOLLOWING;
  const isOnMatch = matchAt >= 0 && isInSight(matches[matchAt].holder);
  const position = isOnMatch ? matchAt + direction : Math.max(matches.findIndex(isAhead), 0) + Math.min(direction, 0);
  selectMatch((position + matches.length) % matches.length);

  const { holder, marks } = matches[matchAt];
  unfold(holder);
  around(holder, ".clamp")?.lastElementChild?.setAttribute("open", "");
  select(around(holder, ".step"));
  const { top } = marks[0].getBoundingClientRect();
  // A wide table scrolls sideways.
  marks[0].scrollIntoView({ block: "nearest", inline: "nearest" });
  pin(marks[0], top > ceiling() + 32 && top < innerHeight - 64 ? top : innerHeight / 2);
}

/** "3 of 12 matches", and what was not searched. */
function searchStatus() {
  const found = counted(matches.length, "match", "matches") + (control("failures").checked ? " among the failures" : "");
  const cut = findAll(".cut").filter((note) => !isFilteredOut(note)).length;
  const unsearched = cut ? `; the rest of ${counted(cut, "cut value")} was not searched` : "";
  return (matchAt >= 0 ? `${matchAt + 1} of ${found}` : found) + unsearched;
}
