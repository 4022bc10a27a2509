// The inbox: which card is open, and its filters.

let loading = 0; // how many requests for a card are under way
let wanted; // the row whose card has been asked for

export function items() {
  return [...document.querySelectorAll("#queue li > [id^=item-]")];
}

function markOpenCard() {
  // A card that has no row of its own is marked by the row of its flood or its group.
  const ids = document.querySelector("#card [data-rows]")?.dataset.rows.split(" ").map((each) => `item-${each}`);
  const id = wanted ?? ids?.find((each) => document.getElementById(each));
  for (const item of items()) item.setAttribute("aria-current", String(item.id === id));
  return document.getElementById(id);
}

// Marked at once, so that "next" goes on from here while this card is still on its way.
document.addEventListener("click", ({ target, ctrlKey, metaKey, shiftKey }) => {
  const item = target.closest("#queue [id^=item-]");
  if (!item || ctrlKey || metaKey || shiftKey) return;
  wanted = item.id;
  markOpenCard().scrollIntoView({ block: "nearest" });
}, true);

document.addEventListener("htmx:beforeSend", ({ detail: { target, xhr } }) => {
  if (!target.contains(document.querySelector("#card"))) return;
  loading += 1;
  xhr.addEventListener("loadend", () => {
    loading -= 1;
    if (!loading) wanted = undefined;
    markOpenCard();
  });
});

document.addEventListener("htmx:afterSwap", ({ target }) => {
  const card = document.querySelector("#card");
  if (!card || !target.contains(card)) return;
  markOpenCard()?.scrollIntoView({ block: "nearest" });
  if (target === card) {
    card.closest(".inbox").classList.add("reading");
    card.scrollTo(0, 0);
    window.scrollTo(0, 0);
  }
  // So that the arrow keys scroll it, and a screen reader starts at it.
  if (!document.activeElement.closest("main :is(input, select, textarea)")) card.focus({ preventScroll: true });
});

document.addEventListener("handrail:updated", () => {
  markOpenCard();
  const [first] = items();
  const empty = document.querySelector("#card > .empty");
  if (!first || !empty || loading) return;
  // The first card of an empty inbox opens by itself, where there is room for it beside the list.
  if (matchMedia("(width <= 860px)").matches) empty.remove();
  else htmx.ajax("GET", first.getAttribute("href"), { source: "#card", target: "#card" });
});

document.addEventListener("change", ({ target }) => {
  if (target.closest(".filters")) target.form.requestSubmit();
});

document.addEventListener("htmx:configRequest", ({ detail: { elt, formData } }) => {
  if (!elt.closest(".filters")) return;
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});
