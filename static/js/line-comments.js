// Writing, changing and removing comments under an artifact's lines. Every keystroke is kept, so a comment goes with
// the verdict even if its box is still open.

import { draftsOf, save, writtenOn } from "./line-drafts.js";
import { endTyping } from "./typing.js";

const SIGNS = { added: "+", removed: "-" };
const boxes = new WeakMap(); // for each box on the page: its draft, and the row that it is under

const card = () => document.querySelector("article[data-review]");
const review = () => card()?.dataset.review;

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const button = (label, action, className = "") => make("button", { type: "button", className, value: action }, label);

function newDraft(row) {
  const { artifact, version } = row.closest("[data-artifact]").dataset;
  const numbers = row.firstElementChild.dataset;
  const file = row.closest("[data-file]")?.dataset.file;
  const line = numbers.new ? `line ${numbers.new}` : numbers.old ? `old line ${numbers.old}` : "this line";
  const quote = (SIGNS[row.classList[1]] ?? "") + [...row.textContent.trimEnd()].slice(0, 200).join("");
  const place = file && file !== artifact ? `${line} of ${file}` : line;
  return { artifact, version, line: Number(row.dataset.at), place, quote, text: "" };
}

function draw(box, { editing }) {
  const { draft, row } = boxes.get(box);
  const title = `Your comment on ${row ? "" : `${draft.artifact}, `}${draft.place}`;
  const quote = row ? [] : [make("code", { dir: "ltr" }, draft.quote)];
  const field = make("textarea", { rows: 2, maxLength: 5000, value: draft.text });
  const body = editing
    ? [make("label", {}, title, field), ...quote]
    : [make("small", {}, make("b", {}, title), " · not sent yet"), ...quote, make("p", { className: "prose" }, draft.text)];
  const first = editing ? button("Done", "done") : button("Change", "change", "quiet");
  const hint = editing ? [make("small", {}, "It is sent with your verdict.")] : [];
  box.replaceChildren(...body, make("p", { className: "line" }, first, button("Remove", "remove", "quiet"), ...hint));
  if (!editing) return;
  field.focus();
  box.scrollIntoView({ block: "nearest" });
}

function boxFor(draft, row) {
  const box = make("div", { className: "line-comment draft" });
  boxes.set(box, { draft, row });
  return box;
}

const boxOf = (draft) => [...document.querySelectorAll(".draft")].find((box) => boxes.get(box)?.draft === draft);

/** Open this row's comment for writing. A line has one comment from each person. */
export function commentOn(row) {
  const fresh = newDraft(row);
  const drafts = draftsOf(review());
  const draft = drafts.find(({ version, line }) => version === fresh.version && line === fresh.line) ?? fresh;
  if (draft === fresh) drafts.push(draft);
  boxOf(draft)?.remove();
  for (const box of document.querySelectorAll(".draft:not(.without-script):has(textarea)")) finish(box, { refocus: false });
  const box = boxFor(draft, row);
  row.after(box);
  draw(box, { editing: true });
}

function finish(box, { remove = false, refocus = true } = {}) {
  const { draft, row } = boxes.get(box);
  const drafts = draftsOf(review());
  if (remove || !draft.text.trim()) {
    if (drafts.includes(draft)) drafts.splice(drafts.indexOf(draft), 1);
    box.remove();
    save(review());
    showCount();
  } else draw(box, { editing: false });
  if (refocus) (row ?? box.querySelector("button"))?.focus({ preventScroll: true });
}

/** Tell the verdict buttons about the comments. A rejection that has some needs no other reason. */
function showCount() {
  const footer = card()?.nextElementSibling;
  if (!footer?.querySelector("[name=verdict]")) return;
  const count = writtenOn(review()).length;
  const words = count ? `${count} comment${count === 1 ? " goes" : "s go"} with your verdict` : "";
  const note = footer.querySelector(".draft-count") ?? footer.appendChild(make("span", { className: "draft-count", role: "status" }));
  if (note.textContent !== words) note.textContent = words;
  for (const field of footer.querySelectorAll("[data-or-comments]")) field.required = !count;
  for (const element of footer.querySelectorAll("[data-with-comments]")) {
    const text = count ? element.dataset.withComments : element.dataset.withoutComments;
    if (element.textContent !== text) element.textContent = text;
  }
}

function rowFor({ version, line }) {
  const rows = [...card().querySelectorAll(`[data-commentable][data-version="${CSS.escape(version)}"] [data-at="${Number(line)}"]`)];
  return rows.find((row) => !row.closest("details:not([open])")) ?? rows[0];
}

/** Put the card's drafts back. Those whose text is no longer on the card are listed at its top. */
function restore() {
  if (!review() || card().dataset.restored) return;
  card().dataset.restored = "true";
  const adrift = [];
  for (const draft of writtenOn(review())) {
    const row = rowFor(draft);
    const box = boxFor(draft, row);
    draw(box, { editing: false });
    if (row) row.after(box);
    else adrift.push(box);
    for (let fold = row; (fold = fold?.parentElement.closest("details"));) fold.open = true;
  }
  const isOpen = card().nextElementSibling?.querySelector("[name=verdict]");
  // After a refused verdict on a closed card, the server's notice quotes them already.
  if (adrift.length && (isOpen || !card().querySelector(".notice"))) {
    const words = isOpen
      ? "The text has changed since you wrote these comments. They will be sent as part of your reason."
      : "These comments of yours were not sent.";
    card().querySelector("header")?.before(make("div", { className: "callout warn notice" }, make("b", {}, words), ...adrift));
  }
  showCount();
}

document.addEventListener("input", ({ target }) => {
  const draft = boxes.get(target.closest(".draft"))?.draft;
  if (!draft) return;
  draft.text = target.value;
  save(review());
  showCount();
});

document.addEventListener("click", ({ target }) => {
  const [box, action] = [target.closest(".draft"), target.closest("button")?.value];
  if (!boxes.has(box) || !action) return;
  if (action === "change") draw(box, { editing: true });
  else finish(box, { remove: action === "remove" });
});

// This runs before keys.js, which would otherwise take Escape to close a verdict's panel.
document.addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, isComposing } = event;
  const box = target.closest?.(".draft");
  if (!boxes.has(box) || isComposing || !(key === "Escape" || (key === "Enter" && (ctrlKey || metaKey)))) return;
  event.preventDefault();
  event.stopPropagation();
  endTyping();
  finish(box);
}, true);

document.addEventListener("htmx:afterSwap", restore);
restore();
