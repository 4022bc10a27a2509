// Choosing rows in a table of like cards.

const boxesIn = (part) => [...part.querySelectorAll("[name=chosen]:not([data-all])")];

function count() {
  const table = document.querySelector("table.alike");
  if (!table) return;
  // A section's box sends all its rows, so it must be cleared as soon as one of them is.
  for (const all of table.querySelectorAll("[data-all]")) {
    const boxes = boxesIn(all.closest("tbody"));
    all.checked = boxes.every((box) => box.checked);
    all.indeterminate = !all.checked && boxes.some((box) => box.checked);
  }
  // New words make the buttons wait again, so a verdict cannot follow a change of choice unnoticed.
  const chosen = boxesIn(table).filter((box) => box.checked).length;
  for (const label of document.querySelectorAll("[data-chosen]")) label.textContent = chosen || "the chosen";
}

document.addEventListener("change", ({ target }) => {
  if (target.name !== "chosen") return;
  if (target.matches("[data-all]")) for (const box of boxesIn(target.closest("tbody"))) box.checked = target.checked;
  count();
});

document.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.target.name !== "chosen") return;
  event.preventDefault();
  const boxes = [...document.querySelectorAll("table.alike [name=chosen]")];
  boxes[boxes.indexOf(event.target) + step]?.focus();
});

// Rows may have been chosen before this module arrived.
for (const all of document.querySelectorAll("[data-all]:checked")) for (const box of boxesIn(all.closest("tbody"))) box.checked = true;
count();
