// @ts-check

// The values side by side. Their figures are those of the whole batch, so only the chosen one changes.

/** @type {(value: string) => string} */
const valueTitle = (value) => value && `${find("#values")?.dataset.key ?? "value"}: ${value}`;

/** @type {(choice: Choice) => void} */
function showValues(choice) {
  if (!find("#values")) return;
  const [rows, atOnce] = [findAll("#values tbody tr"), Number(find("#values").dataset.shown)];
  for (const [at, row] of rows.entries()) {
    const isChosen = row.dataset.value === choice.value;
    find("button", row).ariaPressed = String(isChosen);
    row.hidden = at >= atOnce && !choice.values && !isChosen;
  }
  find("#all-values").hidden = rows.length <= atOnce;
  find("#all-values").textContent = choice.values ? "Show fewer" : `Show all ${rows.length}`;
  for (const item of findAll("#baseline li")) {
    if (item.dataset.value === choice.value) find("details", item).toggleAttribute("open", true);
  }
}

