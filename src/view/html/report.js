// @ts-check
"use strict";

/** @type {(selector: string) => HTMLElement[]} */
const all = (selector) => Array.from(document.querySelectorAll(selector));
/** @type {(id: string) => HTMLInputElement} */
const control = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** Opens whatever is folded around an element. @param {Element} element */
function unfold(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) {
    fold.open = true;
  }
}

/** @param {HTMLElement | null | undefined} element */
function goTo(element) {
  if (!element) return;
  unfold(element);
  element.scrollIntoView({ block: element.offsetHeight < innerHeight / 2 ? "center" : "start" });
  element.focus({ preventScroll: true });
}

function start() {
  const [search, failures, expand, theme] = ["search", "failures", "expand", "theme"].map(control);
  const steps = all(".step");
  const holders = all(".conversation, .sub-agent, .turn, .group");
  /** Each step's text in lower case, made on the first search. @type {string[] | undefined} */
  let texts;
  for (const hidden of [search, expand, theme, control("keys")]) hidden.hidden = false;

  function filter() {
    const query = search.value.trim().toLowerCase();
    if (query) texts ??= steps.map((step) => (step.textContent ?? "").toLowerCase());
    steps.forEach((step, at) => (step.hidden = query !== "" && !texts?.[at].includes(query)));
    for (const holder of holders) holder.hidden = query !== "" && !holder.querySelector(".step:not([hidden])");
    document.body.classList.toggle("filtered", failures.checked);

    const shown = steps.filter(isShown);
    control("matches").value = query || failures.checked ? `${shown.length} found` : "";
    if (!query) return;
    // Opening thousands of folds would stall the page, and nobody reads that far.
    for (const step of shown.slice(0, 100)) {
      for (const fold of step.querySelectorAll("details")) {
        if (fold.textContent?.toLowerCase().includes(query)) unfold(fold);
      }
    }
  }

  /** @param {HTMLElement} step */
  function isShown(step) {
    return !step.hidden && (!failures.checked || step.classList.contains("faulty"));
  }

  /** @param {number} direction @param {(step: HTMLElement) => boolean} wanted */
  function move(direction, wanted) {
    const here = steps.findLastIndex((step) => step.contains(document.activeElement));
    const ahead = direction > 0 ? steps.slice(here + 1) : steps.slice(0, Math.max(here, 0)).reverse();
    goTo(ahead.find((step) => isShown(step) && wanted(step)));
  }

  function followLink() {
    const target = document.getElementById(location.hash.slice(1));
    if (!target) return;
    if (!isShown(target)) {
      [search.value, failures.checked] = ["", false];
      filter();
    }
    target.querySelector(":scope > .body > .call")?.setAttribute("open", "");
    goTo(target);
  }

  /** @type {Record<string, () => void>} */
  const keys = {
    "/": () => search.focus(),
    j: () => move(1, () => true),
    k: () => move(-1, () => true),
    n: () => move(1, (step) => step.classList.contains("faulty")),
    f: () => failures.click(),
    e: () => expand.click(),
    c: () => all("#cause a")[0]?.click(),
  };
  addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target === search) {
      if (event.key === "Enter") move(1, () => true);
      if (event.key === "Escape") search.blur();
    } else if (event.key === "Enter" && target.matches(".step")) {
      target.querySelector("details")?.toggleAttribute("open");
    } else if (Object.hasOwn(keys, event.key)) {
      event.preventDefault();
      keys[event.key]();
    }
  });

  let typing = 0;
  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(filter, 100);
  });
  failures.addEventListener("change", filter);
  expand.addEventListener("click", () => {
    const isOpen = expand.ariaPressed !== "true";
    [expand.ariaPressed, expand.textContent] = [String(isOpen), isOpen ? "Fold all" : "Expand all"];
    for (const fold of all(".conversation details")) fold.toggleAttribute("open", isOpen);
  });
  theme.addEventListener("click", () => {
    const root = document.documentElement;
    const isDark = root.className ? root.className === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.className = isDark ? "light" : "dark";
  });
  addEventListener("hashchange", followLink);
  followLink();
}

if (control("search")) start();
