// Tells typing from shortcuts. Someone who believes that they are in a field types whole words at the page, and any
// letter of those could be a shortcut.

const PAUSE_MS = 1500; // typing has ended after this long without a key
const FIRST_LETTER_MS = 300; // a key that nothing follows for this long was not the start of a word

let typedAt = -Infinity;
let pending; // a shortcut that waits to see whether more letters follow
let hintTimer;

export const isTyping = () => performance.now() - typedAt < PAUSE_MS;
export const pendingKey = () => pending?.key;

function dropPending() {
  clearTimeout(pending?.timer);
  pending?.control.removeAttribute("data-key-pressed");
  pending = undefined;
}

function showHint(shown) {
  const hint = document.querySelector("#typing-hint");
  if (hint) hint.hidden = !shown;
  clearTimeout(hintTimer);
  if (shown) hintTimer = setTimeout(showHint, 2 * PAUSE_MS, false);
}

/** A character was typed. `lost` says that it went nowhere although the person may expect otherwise. */
export function noteTyping({ lost = false } = {}) {
  if (lost || pending) showHint(true);
  dropPending();
  typedAt = performance.now();
}

export function endTyping() {
  dropPending();
  showHint(false);
  typedAt = -Infinity;
}

export function clickUnlessTyping(control, key) {
  control.setAttribute("data-key-pressed", "");
  const timer = setTimeout(() => {
    dropPending();
    if (control.isConnected) control.click();
  }, FIRST_LETTER_MS);
  pending = { control, key, timer };
}

/** Press a waiting shortcut at once, if it is one that `mayHurry`. Call this when the next key is no letter. */
export function hurry(mayHurry) {
  const control = pending?.control;
  if (!control || !mayHurry(control)) return;
  dropPending();
  control.click();
}

document.addEventListener("pointerdown", endTyping, true);
