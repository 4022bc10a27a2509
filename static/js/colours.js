// The server highlights only the top of a long diff, so that the card opens quickly. When someone scrolls near the
// rest, the page is fetched once more with all of its colours.

const GROUPS = ".lines [data-file] > div, .lines > div:not([data-file])";
const asked = new WeakSet();

const groupsOf = (artifact) => [...artifact.querySelectorAll(GROUPS)];
const codeIn = (group) => [...group.querySelectorAll(":scope > .row > :last-child")];

async function colour(card) {
  if (asked.has(card)) return;
  asked.add(card);
  const address = card.dataset.review ? `/reviews/${card.dataset.review}` : location.href;
  const response = await fetch(address, { headers: { "X-Highlight": "all", "X-Live": "1" } }).catch(() => undefined);
  if (!response?.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const artifact of card.querySelectorAll("[data-version]")) {
    const coloured = fresh.querySelector(`[data-version="${artifact.dataset.version}"]`);
    const groups = coloured ? groupsOf(coloured) : [];
    groupsOf(artifact).forEach((group, index) => {
      if (!group.hasAttribute("data-uncoloured") || !groups[index]) return;
      const lines = codeIn(groups[index]);
      codeIn(group).forEach((code, place) => {
        if (code.textContent === lines[place]?.textContent) code.replaceChildren(...lines[place].childNodes);
      });
      group.removeAttribute("data-uncoloured");
    });
  }
}

const observer = new IntersectionObserver((entries) => {
  const card = entries.find(({ isIntersecting }) => isIntersecting)?.target.closest("article[data-review]");
  if (card) colour(card);
}, { rootMargin: "2000px", scrollMargin: "2000px" });

function watch() {
  observer.disconnect();
  for (const group of document.querySelectorAll("[data-uncoloured]")) observer.observe(group);
}

document.addEventListener("htmx:afterSwap", watch);
watch();
