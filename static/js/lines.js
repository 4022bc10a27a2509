// Choosing a line of an artifact to comment on. Each listing is one tab stop, and the arrow keys move within it.

import "./colours.js";
import { commentOn, make } from "./line-comments.js";
import { hurry } from "./typing.js";

const ROW = "[data-commentable] .row[data-at]";
const LISTING = ".rendered, .lines:not(.rendered *)";
const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20, End: Infinity, Home: -Infinity };
let pointerType;

// `checkVisibility` would lay out every row of a long diff.
const shownRows = () => [...document.querySelectorAll(ROW)].filter((row) => !row.closest("details:not([open])"));
const firstChange = (rows) => rows.find((row) => row.matches(".added, .removed")) ?? rows[0];

function makeTabStop(row) {
  // The last one can still take the focus back from its comment.
  const last = row.closest(LISTING).querySelector('.row[tabindex="0"]');
  if (last) last.tabIndex = -1;
  row.tabIndex = 0;
  row.setAttribute("aria-describedby", "line-keys");
}

function moveTo(row) {
  makeTabStop(row);
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

function prepare() {
  const first = document.querySelector("[data-commentable]");
  if (!first || document.querySelector("#line-keys")) return;
  for (const listing of document.querySelectorAll(`[data-commentable] :is(${LISTING})`)) {
    const row = listing.querySelector(".added[data-at], .removed[data-at]") ?? listing.querySelector("[data-at]");
    if (row) makeTabStop(row);
  }
  const start = make("button", { type: "button", className: "quiet", id: "to-lines" }, "Comment on a line");
  start.setAttribute("aria-keyshortcuts", "l");
  const keys = make("span", { id: "line-keys" }, "Choose a line with ↑ and ↓, then press Enter.");
  first.prepend(make("p", { className: "line-help" }, start, keys));
}

document.addEventListener("pointerdown", (event) => { pointerType = event.pointerType; }, true);

document.addEventListener("click", ({ target }) => {
  if (target.closest("#to-lines")) {
    if (!shownRows().length) document.querySelector(ROW)?.closest("details")?.toggleAttribute("open", true);
    const rows = shownRows();
    if (rows.length) moveTo(firstChange(rows));
    return;
  }
  const row = target.closest(ROW);
  if (!row || target.closest("a") || !getSelection().isCollapsed && !target.matches(".gutter")) return;
  // A mouse uses the numbers, which leaves the code free to select. A finger needs the whole line.
  if (!target.matches(".gutter") && pointerType !== "touch") return;
  makeTabStop(row);
  commentOn(row);
});

document.addEventListener("keydown", (event) => {
  const { key } = event;
  if (key in STEPS) hurry((control) => control.id === "to-lines");
  const target = document.activeElement;
  if (!target?.matches(ROW) || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Enter") commentOn(target);
  else if (key in STEPS && !event.shiftKey) {
    const rows = shownRows();
    moveTo(rows[Math.max(0, Math.min(rows.length - 1, rows.indexOf(target) + STEPS[key]))]);
  } else return;
  event.preventDefault();
});

document.addEventListener("htmx:afterSwap", prepare);
prepare();
