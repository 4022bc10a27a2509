// A new card joins the end of the list, which may be out of sight. A button then says that it has come.

import { items } from "./inbox.js";

let known = new Set();
let unseen = [];

const isBelowTheScreen = (item) => item?.getBoundingClientRect().top > innerHeight - 40;

function showArrivals() {
  const button = document.querySelector("#arrivals");
  if (!button) return;
  unseen = unseen.filter((id) => isBelowTheScreen(document.getElementById(id)));
  const words = unseen.length === 1 ? "A new card" : `${unseen.length} new cards`;
  if (button.hidden !== !unseen.length) button.hidden = !unseen.length;
  if (button.lastChild.textContent !== words) button.lastChild.textContent = words;
}

function noteList({ areNew }) {
  const listed = items().map(({ id }) => id);
  if (areNew) unseen.push(...listed.filter((id) => !known.has(id)));
  known = new Set(listed);
  showArrivals();
}

noteList({ areNew: false });
document.addEventListener("htmx:afterSwap", () => noteList({ areNew: false }));
document.addEventListener("handrail:updated", () => noteList({ areNew: true }));
document.addEventListener("scroll", showArrivals, true);
document.addEventListener("click", ({ target }) => {
  if (target.closest("#arrivals")) document.getElementById(unseen[0])?.click();
});
