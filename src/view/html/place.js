// @ts-check
// The reader's place: which step is being read, and keeping it still while the page changes.

/** @type {(element: Element | null | undefined, selector: string) => HTMLElement | null} */
const around = (element, selector) => element?.closest(selector) ?? null;

/** @typedef {{step: HTMLElement, top: number}} Place A step, and how far down the window it begins. */

const steps = findAll(".step");
/** The step that the reader last went to. @type {HTMLElement | null} */
let current = null;
/** The place that was last kept. It may be hidden, and holds until the step shown for it moves. @type {{place: Place, shown: Place} | null} */
let kept = null;
let settling = 0;

const ceiling = () => control("toolbar").offsetHeight;

/** @param {Element} element */
function isFilteredOut(element) {
  const holders = ":is(.conversation, .nested, .turn, .group, .step):not(.faulty, .user)";
  return document.body.classList.contains("filtered") && around(element, holders) !== null;
}

/** @param {Element} element */
function isInSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return element.checkVisibility() && bottom > ceiling() && top < innerHeight;
}

/** The first step on screen. Probing for it lays out nothing that is off screen. */
function firstInSight() {
  const { left, width } = control("toolbar").getBoundingClientRect();
  for (let y = ceiling() + 4; y < innerHeight; y += 8) {
    const inPage = document.elementsFromPoint(left + width / 2, y).find((element) => around(element, ".conversation"));
    const found = around(inPage, ".step, .nested[open]");
    if (found?.matches(".step")) return found;
  }
  return null;
}

/** @returns {Place | null} */
function readingPlace() {
  if (kept && Math.abs(kept.shown.step.getBoundingClientRect().top - kept.shown.top) < 2) return kept.place;
  const step = current && isInSight(current) ? current : firstInSight();
  return step && { step, top: step.getBoundingClientRect().top };
}

/** @param {HTMLElement | null} step */
function select(step) {
  current?.classList.remove("current");
  current = step;
  current?.classList.add("current");
}

/**
 * Scrolls until `element` begins at `top`. On a long page, steps are laid out only once they come close,
 * so this takes a few frames.
 * @param {HTMLElement} element @param {number} top @param {Place | null} place
 */
function pin(element, top, place = null, frames = 4) {
  cancelAnimationFrame(settling);
  scrollBy(0, element.getBoundingClientRect().top - top);
  kept = place && { place, shown: { step: element, top: element.getBoundingClientRect().top } };
  if (frames > 0) settling = requestAnimationFrame(() => pin(element, top, place, frames - 1));
}

/** Goes back to a place. If its step is hidden, the nearest one stands in. @param {Place} place */
function returnTo(place) {
  const at = steps.indexOf(place.step);
  const holder = around(place.step, ".step:has(.nested:not([open]))");
  const nearest = [place.step, ...(holder ? [holder] : []), ...steps.slice(at), ...steps.slice(0, at).reverse()];
  const shown = nearest.find((step) => step.checkVisibility());
  if (!shown) return;
  const staysInSight = shown === place.step && place.top + shown.offsetHeight > ceiling();
  pin(shown, staysInSight ? place.top : Math.max(place.top, ceiling()), place);
}

/** Makes a change to the page without moving what is being read. @param {() => void} change */
function keepingPlace(change) {
  const place = scrollY > 0 || (current && isInSight(current)) ? readingPlace() : null;
  change();
  if (place) returnTo(place);
}

/** Opens whatever is folded around an element. @param {Element} element */
function unfold(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) {
    fold.open = true;
  }
}

/** Makes a step, or the first one of a turn or conversation, the current one. @param {HTMLElement} element */
function goTo(element) {
  unfold(element);
  const isStep = element.matches(".step");
  select(isStep ? element : element.querySelector(".step"));
  current?.focus({ preventScroll: true });
  const { top, bottom } = element.getBoundingClientRect();
  const isWhollyInSight = isStep && top >= ceiling() && bottom <= innerHeight;
  pin(element, isWhollyInSight ? top : ceiling() + (isStep ? innerHeight / 8 : 8));
}

/** Goes on from what is on screen. @param {1 | -1} direction @param {(step: HTMLElement) => boolean} isWanted */
function move(direction, isWanted) {
  const here = readingPlace()?.step;
  const below = here ?? findAll(".turn").find((turn) => turn.getBoundingClientRect().bottom > ceiling())?.querySelector(".step");
  const at = below ? steps.indexOf(/** @type {HTMLElement} */ (below)) : steps.length;
  // A step that was only scrolled to is yet to be visited, unless its start has gone by.
  const isVisited = here !== undefined && (here === current || here.getBoundingClientRect().top < ceiling());
  const ahead = direction > 0 ? steps.slice(isVisited ? at + 1 : at) : steps.slice(0, at).reverse();
  const next = ahead.find(isWanted);
  if (next) goTo(next);
}
