// Turns push notifications on in this browser, and ends them when their owner is no longer the one who uses it.

const isSupported = "serviceWorker" in navigator && "PushManager" in window && "Notification" in window;
const NOBODY = "nobody";

// The cookie holds the id of the person whose notifications this browser gets.
const owner = () => document.cookie.match(/(?:^|; )handrail_push=(\w+)/)?.[1];
const setOwner = (id) => document.cookie = `handrail_push=${id}; path=/; max-age=${id ? 400 * 86400 : 0}; samesite=lax`;
const person = () => document.querySelector(".shell")?.dataset.person;
const register = () => navigator.serviceWorker.register("/service-worker.js");
const registration = async () => navigator.serviceWorker?.getRegistration("/");
const subscription = async () => (await registration())?.pushManager?.getSubscription();

async function closeNotifications() {
  for (const shown of await (await registration())?.getNotifications?.() ?? []) {
    if (!person() || !shown.data?.isTest || !owner()) shown.close();
  }
}

async function forget() {
  setOwner("");
  await closeNotifications();
  await (await subscription())?.unsubscribe();
}

function show(form, ...states) {
  form.hidden = false;
  for (const part of form.querySelectorAll("[data-if]")) part.hidden = !states.includes(part.dataset.if);
}

async function turnOn(form) {
  // Safari asks for permission only while the tap is still being handled, so this comes first.
  if (await Notification.requestPermission() !== "granted") return show(form, "possible", "denied");
  await register();
  const { pushManager } = await navigator.serviceWorker.ready;
  // A new subscription has a new address, which nothing that was sent to an earlier owner can reach.
  await forget();
  const made = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: form.dataset.key });
  const { endpoint, keys } = made.toJSON();
  for (const [name, value] of Object.entries({ endpoint, ...keys })) form.elements[name].value = value;
  setOwner(person());
  form.requestSubmit();
}

async function prepare(form) {
  if (!isSupported) return show(form, "unsupported");
  // The server may still list a subscription that the browser has since dropped.
  if ("isOn" in form.dataset && await subscription()) setOwner(person());
  else show(form, "possible");
}

async function check() {
  const zone = document.querySelector("#notifications [name=time_zone]");
  if (zone && !zone.value) zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const form = document.querySelector("#turn-on");
  const isOthers = owner() === NOBODY || (person() && owner() !== person());
  if (owner() && (isOthers || (form && !("isOn" in form.dataset)))) await forget();
  if (form) await prepare(form);
  if (!person()) await Promise.all([closeNotifications(), navigator.clearAppBadge?.()]);
}

// None of this may disturb the page in a browser that refuses a part of it.
const checkQuietly = () => check().catch(() => {});
document.addEventListener("htmx:afterSwap", ({ detail }) => detail.elt.id === "devices" || checkQuietly());
checkQuietly();

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("#turn-on button");
  if (!button) return;
  button.disabled = true;
  await turnOn(button.form).catch(() => show(button.form, "possible", "failed"));
  button.disabled = false;
});

// The page is gone before unsubscribing could finish, so the next page does it.
document.addEventListener("submit", ({ target }) => {
  if (owner() && target.matches("[action$='/logout/']")) setOwner(NOBODY);
});

document.addEventListener("handrail:news", ({ detail }) => {
  if (detail.waiting === 0) closeNotifications().catch(() => {});
});

// An installed app has no browser around it to explain that it is offline.
if (matchMedia("(display-mode: standalone)").matches && navigator.serviceWorker) register().catch(() => {});
