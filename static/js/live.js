// Keeps the count, the tab's title and every `data-live` part of the page up to date.

import { morph, pointedAt } from "./morph.js";
import { showTimes } from "./times.js";
import { sayTrouble } from "./trouble.js";

let latest; // the last news from the server
let refreshing = false;
let putOff; // an update that was applied only in part, since the pointer was in its way

const shell = () => document.querySelector(".shell");

function showCount(count) {
  const badge = document.querySelector("#waiting-count");
  if (badge) badge.textContent = count || "";
  document.title = (count ? `(${count}) ` : "") + document.title.replace(/^\(\d+\) /, "");
  navigator.setAppBadge?.(count).catch(() => {}); // the number on an installed app's icon
}

function isBehind({ heads, follows }) {
  const shown = JSON.parse(heads);
  const projects = follows ? [follows] : Object.keys({ ...shown, ...latest.heads });
  return projects.some((id) => !(latest.heads[id] <= shown[id]));
}

function scroller(element) {
  while (element && !(element.scrollHeight > element.clientHeight && /auto|scroll/.test(getComputedStyle(element).overflowY))) {
    element = element.parentElement;
  }
  return element ?? window;
}

function apply(fresh) {
  const pointer = pointedAt();
  const anchor = pointer ?? document.activeElement.closest("main *");
  const top = anchor?.getBoundingClientRect().top;
  for (const part of document.querySelectorAll("[data-live][id]")) {
    const wanted = fresh.getElementById(part.id);
    if (!wanted) continue;
    morph(part, wanted.cloneNode(true), pointer);
    htmx.process(part);
  }
  const moved = anchor?.isConnected ? anchor.getBoundingClientRect().top - top : 0;
  if (moved) scroller(anchor).scrollBy(0, moved);
  putOff = pointer && { fresh, page: shell() };
  document.dispatchEvent(new Event("handrail:updated"));
}

const source = () => document.querySelector("[data-live-from]")?.dataset.liveFrom ?? location.pathname + location.search;

async function refresh() {
  const page = shell();
  if (refreshing || document.hidden || !page || !latest?.heads || !isBehind(page.dataset)) return;
  // A page with no live part is fetched again only to learn that it is no longer this person's to see.
  const { follows } = page.dataset;
  if (!document.querySelector("[data-live][id]") && (!follows || follows in latest.heads)) return;
  const [{ heads }, address] = [latest, source()];
  refreshing = true;
  try {
    const response = await fetch(address, { headers: { "X-Live": "1" }, redirect: "manual" });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (page === shell() && address === source()) {
      if ([403, 404].includes(response.status)) return location.reload();
      if (!response.ok) throw new Error(response.statusText);
      showTimes(fresh);
      page.dataset.heads = JSON.stringify(heads);
      apply(fresh);
    }
  } catch {
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
  refreshing = false;
  refresh();
}

document.addEventListener("handrail:news", ({ detail: news }) => {
  if (!shell()) return;
  const isOther = news.person && String(news.person) !== shell().dataset.person;
  sayTrouble(isOther ? "someone-else" : news.trouble);
  latest = isOther ? undefined : news;
  if (!latest?.heads) return;
  showCount(news.waiting);
  for (const field of document.querySelectorAll("[name=csrfmiddlewaretoken]")) field.value = news.token;
  refresh();
});

document.addEventListener("htmx:afterSwap", refresh);
document.addEventListener("visibilitychange", refresh);
document.addEventListener("pointerout", () => setTimeout(() => {
  if (putOff?.page === shell() && !pointedAt()) apply(putOff.fresh);
}, 150));
