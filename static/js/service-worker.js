// Shows push notifications, and opens their cards. It stores nothing: every page comes from the server, and no request
// is kept to be sent later, so nothing can be read or decided offline.

const OFFLINE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Offline · Handrail</title>
<style>body { font: 16px/1.5 system-ui, sans-serif; max-width: 28em; margin: 20vh auto; padding: 0 24px } html { color-scheme: light dark }</style>
<main>
  <h1>Handrail cannot be reached</h1>
  <p>This device is offline, or the server is not answering. Reviews can be read and decided only while you are connected.</p>
  <p><a href="">Try again</a></p>
</main>`;
const OFFLINE_HEADERS = {
  "Content-Type": "text/html; charset=utf-8",
  "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
  "Cache-Control": "no-store",
};

addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));

addEventListener("fetch", (event) => {
  if (event.request.mode !== "navigate" || event.request.method !== "GET") return;
  const offline = () => new Response(OFFLINE, { status: 503, headers: OFFLINE_HEADERS });
  event.respondWith(fetch(event.request).catch(offline));
});

function read(data) {
  try {
    return data.json() ?? {};
  } catch {
    return {};
  }
}

// Browsers end a subscription whose messages show nothing, so even an unreadable message is shown.
async function show({ title = "A review waits", body, path = "/", tag = "handrail", waiting, renotify = true, is_test: isTest }) {
  await registration.showNotification(title, { body, tag, renotify, icon: "/static/icons/icon-192.png", data: { path, isTest } });
  if (waiting !== undefined) await navigator.setAppBadge?.(waiting).catch(() => {});
}

addEventListener("push", (event) => event.waitUntil(show(read(event.data))));

const showsInbox = ({ url }) => /^\/(reviews\/|$)/.test(new URL(url).pathname);

async function openPage(path) {
  const wanted = new URL(path, location.origin);
  const url = wanted.origin === location.origin ? wanted.href : location.origin;
  const windows = await clients.matchAll({ type: "window" }); // the one that was used last comes first
  const chosen = windows.find((each) => each.url === url) ?? windows.find(showsInbox) ?? windows[0];
  if (!chosen) return clients.openWindow(url);
  await chosen.focus().catch(() => {});
  // A window that already shows the card is left as it is, with whatever is typed in it.
  if (chosen.url !== url) await chosen.navigate(url).catch(() => clients.openWindow(url));
}

addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openPage(event.notification.data?.path ?? "/"));
});
