// @ts-check

// The list of groups, which shows those that the filter leaves rows of.

const GROUPS_AT_ONCE = Number(find("#groups").dataset.shown);
const GROUPS = new Map(
  findAll("#groups li").map((element) => {
    const count = find(".count", element);
    element.className = "";
    return [element.dataset.group, { element, count, whole: count.textContent ?? "" }];
  }),
);

/**
 * A later batch may name a group by another of its fingerprints, and an older link still finds it.
 * @type {(id: string) => string}
 */
function groupNamed(id) {
  if (!id || GROUPS.has(id)) return id;
  return ROWS.find((row) => row.element.dataset.id === id)?.element.dataset.group ?? id;
}

/** @type {(id: string) => string} */
const groupTitle = (id) => GROUPS.get(groupNamed(id))?.element.querySelector("b")?.textContent ?? id;

/** @type {(rows: Row[], choice: Choice) => void} */
function showGroups(rows, choice) {
  const members = Map.groupBy(rows, (row) => row.element.dataset.group);
  const found = [];
  for (const [id, { element, count, whole }] of GROUPS) {
    const [size, all] = [members.get(id)?.length, parseInt(whole)];
    if (!size) continue;
    count.textContent = size === all ? whole : `${size} of ${all}`;
    found.push({ element, size, time: element.dataset[choice.order] ?? "" });
  }
  const isRanked = "ranked" in find("#groups").dataset;
  const single = found.at(-1)?.element.dataset.group === "single" ? found.splice(-1) : [];
  if (choice.order || !isRanked) found.sort((a, b) => b.time.localeCompare(a.time) || b.size - a.size);
  const isDated = found.some((group) => group.element.dataset.first);
  const shown = choice.groups ? found : found.slice(0, GROUPS_AT_ONCE);
  find("#groups ul").replaceChildren(...[...shown, ...single].map((group) => group.element));
  find("#groups").hidden = find("[data-jump=groups]").hidden = !found.length && !single.length;
  find("#order").hidden = found.length < 2 || !(isRanked || isDated);
  for (const option of findAll("#order :is([value=first], [value=last])")) option.hidden = !isDated;
  find("#all-groups").hidden = found.length <= GROUPS_AT_ONCE;
  find("#all-groups").textContent = choice.groups ? "Show fewer" : `Show all ${found.length} that repeat`;
}

