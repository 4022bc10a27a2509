// What a person has typed into a form comes back when htmx draws that form again. It is kept in memory only.

const TEXT_FIELDS = "textarea, input:is(:not([type]), [type=text], [type=email], [type=url], [type=number])";
const NOT_ITS_IDENTITY = ["csrfmiddlewaretoken", "form_id", "digest", "approvals_shown", "back", "opened_with", "comments"];

const drafts = new Map(); // for each form's key, a map from a field's name to its text and what the server had put there
let openPanel; // the key of the form whose panel was open before the swap

const postForms = () => [...document.querySelectorAll("form[method=post]")];
// A card's drafts stay while other cards are read, and when the card has changed.
const isOnCard = (key) => key.startsWith("/reviews/");

function keyOf(form) {
  const hidden = [...form.querySelectorAll("input[type=hidden]")].filter(({ name }) => !NOT_ITS_IDENTITY.includes(name));
  return [form.getAttribute("action") ?? location.pathname, ...hidden.map(({ name, value }) => `${name}=${value}`)].join("\n");
}

document.addEventListener("input", ({ target: field }) => {
  if (!field.form?.matches("[method=post]") || !field.matches(TEXT_FIELDS)) return;
  const key = keyOf(field.form);
  drafts.set(key, (drafts.get(key) ?? new Map()).set(field.name, { text: field.value, given: field.defaultValue }));
});

document.addEventListener("htmx:beforeSwap", ({ detail: { xhr, requestConfig: { elt } } }) => {
  if (elt.matches("form[method=post]") && xhr.status < 400) drafts.delete(keyOf(elt));
  const form = document.querySelector(".panel[open] > form");
  openPanel = form && keyOf(form);
});

document.addEventListener("htmx:afterSwap", ({ detail: { requestConfig } }) => {
  const forms = new Map(postForms().map((form) => [keyOf(form), form]));
  for (const [key, fields] of drafts) {
    const form = forms.get(key);
    if (!form && !isOnCard(key)) drafts.delete(key);
    for (const field of form?.querySelectorAll(TEXT_FIELDS) ?? []) {
      const draft = fields.get(field.name);
      if (!draft) continue;
      // Following a link to an editor shows what is stored, since the page says that this is what it shows.
      const isCurrent = draft.given === field.defaultValue && (!draft.given || requestConfig?.verb === "post");
      if (isOnCard(key) || isCurrent) field.value = draft.text;
      else fields.delete(field.name);
    }
    if (form && key === openPanel && !document.querySelector(".panel[open]")) form.parentElement.open = true;
  }
});
