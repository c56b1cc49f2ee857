// @ts-check

// The controls change the choice, and the whole page follows it.

let choice = readAddress();
/** One search is one step of the history, however many keys it takes. */
let isTyping = false;

function show() {
  const [rows, period] = [rowsMatching(choice), readPeriod(choice.time)];
  if (control("search").value !== choice.q) control("search").value = choice.q;
  for (const key of /** @type {const} */ (["verdict", "passed", "version", "order"])) control(key).value = choice[key];
  const chips = { value: valueTitle(choice.value), group: groupTitle(choice.group), time: period ? periodName(period) : "" };
  for (const [id, name] of Object.entries(chips)) {
    control(id).hidden = !name;
    control(id).replaceChildren(make("span", "", name));
  }
  find("#clear").hidden = addressOf(choice) === addressOf({ ...choice, ...NO_FILTER });
  showValues(choice);
  showGroups(rows, choice);
  showTable(rows, choice);
  drawOverTime(rows, period);
  drawByVersion(rows);
}

/** @type {(change: Partial<Choice>, isNewStep?: boolean) => void} */
function choose(change, isNewStep = true) {
  [choice, isTyping] = [{ ...choice, ...change }, false];
  // The browser notes the place to return to now, before the page changes its height.
  if (addressOf(choice) !== location.href) history[isNewStep ? "pushState" : "replaceState"](null, "", addressOf(choice));
  show();
}

/** @type {(change: Partial<Choice>, isNewStep?: boolean) => void} */
function filterBy(change, isNewStep) {
  // A reader who had scrolled down stays in their section, at the start of what was found.
  const isAbove = (/** @type {HTMLElement} */ it) => it.getBoundingClientRect().top < innerHeight / 4;
  const section = scrollY ? findAll("section:not([hidden])").findLast(isAbove) : undefined;
  choose({ ...change, rows: "" }, isNewStep);
  (section?.hidden ? find("#recordings") : section)?.scrollIntoView();
}

/** @type {(id: string, type: string, listener: (target: HTMLElement) => void) => void} */
const on = (id, type, listener) => control(id).addEventListener(type, (event) => listener(/** @type {HTMLElement} */ (event.target)));

/** @type {(id: string) => void} */
function jumpTo(id) {
  control(id).focus({ preventScroll: true });
  control(id).scrollIntoView();
}

/** @type {(filter: Partial<Choice>) => void} */
function list(filter) {
  choose({ ...NO_FILTER, ...filter, rows: "" });
  // The group's charts show too, if there is room for them above its first row.
  find("#charts").scrollIntoView();
  find("#recordings").focus({ preventScroll: true });
  find("#recordings tbody tr").scrollIntoView({ block: "nearest" });
}

on("search", "input", () => {
  filterBy({ q: control("search").value }, !isTyping);
  isTyping = true;
});
on("search", "blur", () => (isTyping = false));
for (const id of ["verdict", "passed", "version"]) on(id, "change", () => filterBy({ [id]: control(id).value }));
for (const id of ["value", "group", "time"]) on(id, "click", () => filterBy({ [id]: "" }));
on("clear", "click", () => filterBy(NO_FILTER));
on("order", "change", () => choose({ order: control("order").value }));
on("all-groups", "click", () => choose({ groups: choice.groups ? "" : "all" }, false));
on("more", "click", () => choose({ rows: String(find("#recordings tbody").children.length + ROWS_AT_ONCE) }, false));
on("groups", "click", ({ dataset }) => dataset.list && list({ group: dataset.list }));
find("#all-values")?.addEventListener("click", () => choose({ values: choice.values ? "" : "all" }, false));
for (const button of findAll("button.link")) {
  const { value } = /** @type {HTMLElement} */ (button.closest("[data-value]")).dataset;
  const { group, q = "" } = button.dataset;
  const toggle = () => choose({ value: choice.value === value ? "" : value, rows: "" });
  button.addEventListener("click", group ? () => list({ value, group, q }) : toggle);
}
for (const button of findAll("[data-jump]")) button.addEventListener("click", () => jumpTo(button.dataset.jump ?? ""));
for (const header of findAll("#recordings th")) {
  const column = header.className;
  // The most and the latest are what a reader looks for first.
  const [first, second] = header.matches(".path, .verdict, .passed, .cause") ? [column, `-${column}`] : [`-${column}`, column];
  header.addEventListener("click", () => choose({ sort: choice.sort === first ? second : first, rows: "" }));
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === control("search")) return;
  event.preventDefault();
  control("search").select();
});
addEventListener("popstate", () => {
  [choice, isTyping] = [readAddress(), false];
  show();
});
addEventListener("resize", () => drawByVersion(rowsMatching(choice)));
show();
