// What the pages gain from JavaScript. Every listener is on the document, so it outlives htmx's swaps.

import "./drafts.js";
import "./guard.js";
import "./keys.js";
import "./arrivals.js";
import "./live.js";
import "./pauses.js";
import "./questions.js";
import { writtenOn } from "./line-drafts.js";

// Most cards have no table and no lines to comment on, so the code for each is loaded by the first card that needs it.
function loadForCard() {
  const review = document.querySelector("article[data-review]")?.dataset.review;
  if (document.querySelector("table.alike")) import("./choosing.js");
  if (document.querySelector("[data-artifact]") || (review && writtenOn(review).length)) import("./lines.js");
}
document.addEventListener("htmx:afterSwap", loadForCard);
loadForCard();

// Only the Notifications page, an installed app and a browser with notifications on need the code for them.
function loadForPush() {
  const isInstalled = matchMedia("(display-mode: standalone)").matches;
  if (isInstalled || document.querySelector("#notifications") || document.cookie.includes("handrail_push=")) import("./push.js");
}
document.addEventListener("htmx:afterSwap", loadForPush);
loadForPush();

// Only one of a named group can be open, so the old page's would close the one that the answer comes back with.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.shouldSwap) detail.target.querySelector("details[name][open]")?.removeAttribute("name");
});

// Keys typed right after a panel was opened belong in it, and the toggle event comes too late for them.
document.addEventListener("click", (event) => {
  const panel = event.target.closest(".panel > summary")?.parentElement;
  if (!panel || panel.open) return;
  event.preventDefault();
  panel.open = true;
  panel.querySelector("textarea, input:not([type=hidden])")?.focus();
});

// A preference is a cookie, so that the server draws the next page with it.
document.addEventListener("change", ({ target }) => {
  const name = target.dataset.preference;
  if (!name) return;
  const value = target.type === "checkbox" ? (target.checked ? "on" : "off") : target.value;
  document.cookie = `handrail_${name}=${value}; path=/; max-age=31536000; samesite=lax`;
  document.documentElement.dataset[name] = value;
});

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const text = button.closest(".copyable").querySelector("pre");
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers offer the clipboard only on localhost and over TLS.
    getSelection().selectAllChildren(text);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected: now copy it";
  }
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-print]")) window.print();
});

// A mistake names its line, and choosing it selects that line in the editor.
document.addEventListener("click", ({ target }) => {
  const line = Number(target.closest("[data-line]")?.dataset.line);
  const editor = document.querySelector("textarea[name=source]");
  if (!line || !editor) return;
  const lines = editor.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
  editor.focus();
  editor.setSelectionRange(start, start + (lines[line - 1] ?? "").length);
});
