
// The controls, the keys and the links. The page's state lives in the browser's history, so that Back and
// reload bring it back whole.

/**
 * @typedef {object} State
 * @property {string} query
 * @property {number} match
 * @property {boolean} isFiltered
 * @property {boolean} isExpanded
 * @property {string} theme
 * @property {boolean[]} folds
 * @property {number} current
 * @property {{step: number, top: number} | null} place
 * @property {number} scrollY
 */

function start() {
  const [search, failures, expand, theme] = ["search", "failures", "expand", "theme"].map(control);
  const { body, documentElement: root } = document;
  const folds = /** @type {HTMLDetailsElement[]} */ (findAll("details"));
  const outline = new Map(findAll("#outline .prompt").map((link) => [link.getAttribute("href")?.slice(1), link]));
  let [query, typing, saving] = ["", 0, 0];
  /** The page as it was when the reader began to type. @type {State | null} */
  let beforeTyping = null;

  /** Makes the page agree with the search box and the filter. */
  function update() {
    clearTimeout(typing);
    [query, typing] = [search.value.trim(), 0];
    body.classList.toggle("filtered", failures.checked);
    searchFor(query);
    showStatus();
  }

  function showStatus() {
    const ofFilter = failures.checked ? `${counted(findAll(".step.failure").length, "step")} with a failure` : "";
    control("matches").value = query ? searchStatus() : ofFilter;
    expand.textContent = body.classList.contains("expanded") ? "Fold all" : "Expand all";
  }

  /** @returns {State} */
  function presentState() {
    const place = scrollY > 0 ? readingPlace() : null;
    return {
      query,
      match: matchAt,
      isFiltered: failures.checked,
      isExpanded: body.classList.contains("expanded"),
      theme: root.className,
      folds: folds.map((fold) => fold.open),
      current: current ? steps.indexOf(current) : -1,
      place: place && { step: steps.indexOf(place.step), top: place.top },
      scrollY,
    };
  }

  function save() {
    clearTimeout(saving);
    history.replaceState(presentState(), "");
  }

  /** A browser limits how often a page may write to its history. */
  function saveSoon() {
    clearTimeout(saving);
    saving = setTimeout(save, 150);
  }

  /** @param {State | null} state */
  function restore(state) {
    // The file may have been written anew since.
    if (state?.folds?.length !== folds.length) return follow(location.hash);
    [search.value, failures.checked] = [state.query, state.isFiltered];
    body.classList.toggle("expanded", state.isExpanded);
    update();
    selectMatch(state.match);
    showStatus();
    restorePlace(state);
  }

  /** @param {State} state */
  function restorePlace(state) {
    folds.forEach((fold, at) => (fold.open = state.folds[at]));
    select(steps[state.current] ?? null);
    const step = steps[state.place?.step ?? -1];
    if (state.place && step) returnTo({ step, top: state.place.top });
    else pin(root, -state.scrollY);
  }

  /** @param {string} hash */
  function follow(hash) {
    const target = document.getElementById(hash.slice(1));
    if (!target) return;
    if (isFilteredOut(target)) {
      failures.checked = false;
      update();
    }
    target.querySelector(":scope > .body > .call")?.setAttribute("open", "");
    unfold(target);
    // A sub-agent's name is on its fold.
    goTo(target.parentElement?.matches(".nested") ? target.parentElement : target);
  }

  /** Follows a link within the page, also if the address already names its target. @param {string} hash */
  function visit(hash) {
    save();
    if (hash !== location.hash) history.pushState(null, "", hash);
    if (control("outline").matches(":popover-open")) control("outline").hidePopover();
    follow(hash);
    save();
  }

  /** Each letter searches from where the typing began, so that a word's first letters lead nowhere for good. */
  function searchAnew() {
    if (!search.value.trim()) {
      beforeTyping = null;
      return keepingPlace(update);
    }
    beforeTyping ??= presentState();
    update();
    restorePlace(beforeTyping);
  }

  /** @param {1 | -1} direction */
  function nextMatch(direction) {
    if (typing) searchAnew();
    goToMatch(direction);
    showStatus();
    save();
  }

  function markOutline() {
    let turn = around(readingPlace()?.step, ".turn");
    while (turn && !outline.has(turn.id)) turn = around(turn.parentElement, ".turn");
    const [link, last] = [outline.get(turn?.id), find("#outline [aria-current]")];
    if ((link ?? null) === last) return;
    last?.removeAttribute("aria-current");
    link?.setAttribute("aria-current", "location");
    const list = control("outline");
    if (link) list.scrollTop = link.offsetTop - list.clientHeight / 2;
  }

  /** @param {HTMLElement} button */
  async function copy(button) {
    const command = /** @type {HTMLElement} */ (button.parentElement?.querySelector("pre"));
    try {
      await navigator.clipboard.writeText(command.textContent ?? "");
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy"), 1500);
    } catch {
      getSelection()?.selectAllChildren(command);
    }
  }

  /** @type {Record<string, () => void>} */
  const keys = {
    "/": () => (search.focus({ preventScroll: true }), search.select()),
    j: () => move(1, (step) => step.checkVisibility()),
    k: () => move(-1, (step) => step.checkVisibility()),
    n: () => move(1, (step) => step.matches(".failure")),
    f: () => failures.click(),
    e: () => expand.click(),
    c: () => visit(find("#where a")?.getAttribute("href") ?? "#cause"),
  };
  addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (target === search) {
      if (event.key === "Enter") {
        nextMatch(event.shiftKey ? -1 : 1);
        beforeTyping = null;
      } else if (event.key === "Escape") {
        search.value = "";
        search.blur();
        searchAnew();
        save();
      }
    } else if (event.key === "Enter" && target.matches(".step")) {
      target.querySelector("details")?.toggleAttribute("open");
    } else if (Object.hasOwn(keys, event.key)) {
      event.preventDefault();
      keys[event.key]();
      saveSoon();
    }
  });
  addEventListener("click", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const hash = around(target, "a[href^='#']")?.getAttribute("href");
    if (hash && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      visit(hash);
    } else if (target.matches(".copy")) {
      copy(target);
    } else if (around(target, "a[href]")) {
      save();
    } else if (around(target, "summary")) {
      const [more, { top }] = [around(target, ".more[open]"), target.getBoundingClientRect()];
      kept = null;
      // What folds away is above the button, which is to stay under the pointer.
      if (more) requestAnimationFrame(() => pin(more, top));
      saveSoon();
    }
  });
  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => nextMatch(1), 120);
  });
  failures.addEventListener("change", () => {
    keepingPlace(() => {
      if (failures.checked) findAll(".nested.faulty").forEach(unfold);
      update();
    });
    save();
  });
  expand.addEventListener("click", () => {
    keepingPlace(() => {
      const isOpen = body.classList.toggle("expanded");
      for (const fold of findAll(".turn details")) fold.toggleAttribute("open", isOpen);
    });
    showStatus();
    save();
  });
  theme.addEventListener("click", () => {
    const isDark = root.className ? root.className === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.className = isDark ? "light" : "dark";
    save();
  });
  addEventListener("scroll", () => (markOutline(), saveSoon()));
  // The reader's own scrolling wins over a place that is still settling.
  for (const gesture of ["wheel", "pointerdown"]) {
    addEventListener(gesture, () => (cancelAnimationFrame(settling), (beforeTyping = null)), { passive: true });
  }
  search.addEventListener("blur", () => (beforeTyping = null));
  addEventListener("popstate", (event) => restore(event.state));

  for (const hidden of [search, expand, theme, control("keys")]) hidden.hidden = false;
  for (const command of findAll(".command:not(:has(.cut))")) {
    command.append(make("button", "copy", "Copy"));
  }
  history.scrollRestoration = "manual";
  root.className = history.state?.theme ?? "";
  restore(history.state);
}

if (control("search")) start();
