// The comments on lines that a person has written but not yet sent, and how they join a verdict.
// Going back in the browser's history loads the page afresh, so they are kept in the tab's session storage until they
// are sent or the person signs out. handrail/web/line_drafts.py describes a draft's fields.

const PREFIX = "handrail-drafts ";
const inMemory = new Map(); // enough by itself where the browser refuses storage

const keyOf = (review) => `${PREFIX}${document.querySelector(".shell")?.dataset.person} ${review}`;
const reviewOf = (form) => form.getAttribute?.("action")?.match(/\/reviews\/([^/]+)\/verdict$/)?.[1];

function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

/** A card's drafts. Call `save` after changing the list or one of them. */
export function draftsOf(review) {
  const key = keyOf(review);
  if (!inMemory.has(key)) inMemory.set(key, withStorage((storage) => JSON.parse(storage.getItem(key))) ?? []);
  return inMemory.get(key);
}

export const writtenOn = (review) => draftsOf(review).filter(({ text }) => text.trim());

export function save(review) {
  const [key, written] = [keyOf(review), writtenOn(review)];
  withStorage((storage) => written.length ? storage.setItem(key, JSON.stringify(written)) : storage.removeItem(key));
}

document.addEventListener("htmx:configRequest", ({ detail: { elt, formData } }) => {
  const review = reviewOf(elt);
  if (!review) return;
  formData.delete("comments");
  if (writtenOn(review).length) formData.set("comments", JSON.stringify(writtenOn(review)));
});

document.addEventListener("htmx:beforeSwap", ({ detail: { xhr, requestConfig: { elt } } }) => {
  const review = reviewOf(elt);
  if (!review || xhr.status >= 400) return;
  draftsOf(review).length = 0;
  save(review);
});

document.addEventListener("submit", ({ target }) => {
  if (!target.closest(".account")) return;
  withStorage((storage) => Object.keys(storage).filter((key) => key.startsWith(PREFIX)).forEach((key) => storage.removeItem(key)));
});
