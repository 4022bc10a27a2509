// A question takes an option or the person's own words, never both. Whichever they used last is what is sent.

const ownWords = (form) => form?.querySelector('input[name=option][value=""]');

document.addEventListener("input", ({ target }) => {
  const choice = ownWords(target.form);
  if (choice && target.name === "answer") choice.checked = true;
  else if (target === choice) target.form.elements.answer.focus();
});

// The words stay in their field, in case the person changes their mind again.
document.addEventListener("htmx:configRequest", ({ detail: { elt, formData } }) => {
  if (ownWords(elt) && formData.get("option")) formData.delete("answer");
});
