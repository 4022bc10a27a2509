// Keeps the banner of pauses up to date. It is fetched alone, and only when a pause is set or lifted.

import { showTimes } from "./times.js";

document.addEventListener("handrail:news", async ({ detail: { pauses: wanted } }) => {
  const banner = document.querySelector("#pauses");
  if (!banner || wanted === undefined || wanted === banner.dataset.version) return;
  const back = encodeURIComponent(location.pathname + location.search);
  const response = await fetch(`${banner.dataset.from}&back=${back}`, { headers: { "X-Live": "1" } }).catch(() => {});
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("#pauses");
  if (!fresh) return;
  showTimes(page);
  banner.dataset.version = fresh.dataset.version;
  banner.replaceChildren(...fresh.children);
  htmx.process(banner);
  // A paused card was drawn without its Approve button.
  if (document.querySelector("[data-paused]") && !document.querySelector("main details[open] textarea")) location.reload();
});
