// The one guard in front of every verdict button. A button that has just appeared, moved or changed its words takes no
// click, tap or key, because the person cannot have meant it. Each attempt in that time starts the wait again.

const WAIT_MS = 600;
const SLACK_PX = 2;
const VERDICT_FORMS = 'form[action$="/verdict"], form[data-verdict]';

const sightings = new WeakMap(); // for each button: how it looked, where it was, and when it is ready
const requests = new Set(); // the htmx requests under way
let pressedTooSoon = false;
let timer;

export const isVerdictButton = (element) => element?.type === "submit" && Boolean(element.form?.matches(VERDICT_FORMS));
export const isBeingReplaced = (element) => [...requests].some(({ target }) => target.contains(element));

const verdictButtons = () => [...document.querySelectorAll("button")].filter(isVerdictButton);
const isApart = (a, b) => Math.abs(a.x - b.x) > SLACK_PX || Math.abs(a.y - b.y) > SLACK_PX;

function sight(button) {
  const { x, y } = button.getBoundingClientRect();
  const onPage = { x, y };
  for (let parent = button.parentElement; parent; parent = parent.parentElement) {
    onPage.x += parent.scrollLeft;
    onPage.y += parent.scrollTop;
  }
  const meaning = [button.textContent, button.form.getAttribute("action"), button.form.elements.digest?.value].join("\n");
  return { meaning, onScreen: { x, y }, onPage };
}

// Scrolling is no move: it leaves a button in its place on the page or, in a sticky bar, in its place on the screen.
const hasChanged = (before, now) => !before || before.meaning !== now.meaning
  || (isApart(before.onScreen, now.onScreen) && isApart(before.onPage, now.onPage));

function watch() {
  const time = performance.now();
  let nextReady = Infinity;
  for (const button of verdictButtons()) {
    let waits = false;
    if (button.checkVisibility({ visibilityProperty: true })) {
      const [before, now] = [sightings.get(button), sight(button)];
      const readyAt = hasChanged(before, now) ? time + WAIT_MS : before.readyAt;
      sightings.set(button, { ...now, readyAt });
      if (readyAt > time) nextReady = Math.min(nextReady, readyAt);
      waits = readyAt > time || isBeingReplaced(button);
    } else sightings.delete(button);
    if (waits !== button.hasAttribute("aria-disabled")) button.ariaDisabled = waits ? "true" : null;
  }
  clearTimeout(timer);
  if (nextReady < Infinity) timer = setTimeout(watch, nextReady - time + 1);
}

function waitAgain() {
  for (const button of verdictButtons()) sightings.delete(button);
  watch();
}

/** Whether this button may be pressed now. Asking too soon counts as an attempt. */
export function admits(button) {
  watch();
  if (sightings.has(button) && !button.ariaDisabled) return true;
  waitAgain();
  return false;
}

// A finger that came down too soon does not count, however long it stays.
document.addEventListener("pointerdown", ({ target }) => {
  const button = target.closest("button");
  pressedTooSoon = isVerdictButton(button) && !admits(button);
}, true);

// Keys, and Enter in a field, click the button too, so every way of pressing it passes here.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!isVerdictButton(button)) return;
  // A mouse can be set to double-click more slowly than the wait.
  const isStray = (event.detail > 1 && event.pointerType !== "touch") || (event.detail > 0 && pressedTooSoon);
  if (admits(button) && !isStray) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

// Someone who writes in a form has seen it.
document.addEventListener("input", ({ target }) => {
  if (!target.form?.matches(VERDICT_FORMS) || target.matches("[type=radio], [type=checkbox]")) return;
  watch();
  for (const element of target.form.elements) {
    if (sightings.has(element)) sightings.get(element).readyAt = 0;
  }
  watch();
});

document.addEventListener("htmx:beforeSend", ({ detail }) => {
  requests.add(detail);
  detail.xhr.addEventListener("loadend", () => {
    requests.delete(detail);
    watch();
  });
  watch();
});

// Coming back to the tab, or closing a menu that lay over the page, shows every button anew.
document.addEventListener("visibilitychange", waitAgain);
document.addEventListener("beforetoggle", ({ target, newState }) => {
  if (target.popover && newState === "closed") waitAgain();
}, true);

document.addEventListener("scroll", watch, true);
new ResizeObserver(watch).observe(document.documentElement);
window.addEventListener("resize", watch);
new MutationObserver(watch).observe(document.documentElement, { subtree: true, childList: true, characterData: true, attributes: true });

// Until this line runs, and without JavaScript, guard.css does what it can.
document.documentElement.dataset.guarded = "";
