// Shortcuts press the page's own controls: whichever visible one names the key in `aria-keyshortcuts`.

import { admits, isBeingReplaced, isVerdictButton } from "./guard.js";
import { items } from "./inbox.js";
import { clickUnlessTyping, endTyping, isTyping, noteTyping, pendingKey } from "./typing.js";

const FIELDS = "textarea, select, input:not([type=hidden])";
const isShown = (element) => element.checkVisibility({ visibilityProperty: true });
const areOff = () => document.cookie.includes("handrail_keys=off");
const isCharacter = (key) => [...key].length === 1 || ["Backspace", "Dead", "Process"].includes(key);

function step(by) {
  const all = items();
  const open = all.findIndex((item) => item.ariaCurrent === "true");
  const next = open < 0 ? all[0] : all[open + by] ?? document.querySelector(`#queue a[rel=${by > 0 ? "next" : "prev"}]`);
  next?.click();
}

function controlFor(key) {
  if (areOff() || (document.querySelector("#shortcuts:popover-open") && key !== "?")) return undefined;
  if (/^[1-9]$/.test(key)) return document.querySelectorAll("#card input[name=option]")[key - 1];
  return [...document.querySelectorAll("[aria-keyshortcuts]")].find((each) => each.getAttribute("aria-keyshortcuts") === key && isShown(each));
}

function use(control, key) {
  const answer = control.form?.elements.answer;
  if (control.matches("summary")) {
    control.parentElement.open = true;
    control.parentElement.querySelector(FIELDS)?.focus();
  } else if (control.type === "radio" || control.hasAttribute("data-all")) {
    control.click();
    if (control.value) control.focus();
  } else if (control.matches("input")) {
    control.focus();
    control.select();
  } else if (control.hasAttribute("data-needs-enter")) {
    control.focus();
  } else if (answer && !answer.value && !control.form.elements.option?.value) {
    answer.focus();
  } else if (control.hasAttribute("popovertarget")) {
    control.click();
  } else if (!isVerdictButton(control) || admits(control)) {
    clickUnlessTyping(control, key);
  }
}

/** A character was pressed outside every field. Returns whether the browser must not act on it as well. */
function onCharacter({ key, repeat, target }) {
  if (key === pendingKey()) return true;
  const control = controlFor(key);
  const steps = (key === "j" || key === "k") && !areOff() && !document.querySelector("#shortcuts:popover-open");
  if (isTyping() || pendingKey()) {
    noteTyping({ lost: Boolean(control || steps) });
    return key === " " || Boolean(control);
  }
  if (steps) step(key === "j" ? 1 : -1);
  else if (!control) {
    // A space by itself scrolls, or presses the button that has the focus.
    if (key !== " " || target.type === "radio") noteTyping();
    return false;
  } else if (isBeingReplaced(control)) {
    // It belongs to the card that is going. The words that follow a panel's key must not reach the next card.
    if (control.matches("summary")) noteTyping({ lost: true });
  } else if (!repeat) use(control, key);
  return true;
}

function onEnter(event) {
  const { target, ctrlKey, metaKey, repeat } = event;
  const button = target.closest(".panel")?.querySelector("[data-default]") ?? [...target.form?.elements ?? []].find((each) => each.type === "submit");
  if ((ctrlKey || metaKey) && target.form) {
    event.preventDefault();
    endTyping();
    // Where the buttons are different verdicts, none is the default.
    if (!repeat && button && (!button.name || button.matches("[data-default]"))) button.click();
  } else if (target.matches("input")) {
    // The fields on a card itself belong to no one verdict: a reason typed there may be a reason to reject.
    if (isVerdictButton(button) && !target.closest(".panel")) event.preventDefault();
    else endTyping();
  } else if (!target.matches(FIELDS) && (isTyping() || pendingKey() || repeat)) {
    event.preventDefault();
    noteTyping({ lost: true });
  }
}

function onEscape({ target }) {
  const panel = document.querySelector(".panel[open]");
  endTyping();
  if (panel) {
    panel.open = false;
    panel.querySelector("summary").focus();
  } else if (target.matches(FIELDS)) target.blur();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  // A password manager sends key events that have no key.
  if (event.isComposing || !key) return;
  if (key === "Escape") onEscape(event);
  else if (key === "Enter") onEnter(event);
  else if (key === "Tab") endTyping();
  else if (!isCharacter(key) || event.ctrlKey || event.metaKey || event.altKey) return;
  // Noted in a field too, since an update can take the field away in the middle of a word.
  else if (target.matches(FIELDS) && !target.matches("[type=radio], [type=checkbox]")) noteTyping();
  else if (onCharacter(event)) event.preventDefault();
});
