// Keeps a screen up to date, and sends its forms without leaving it. Every form also works without this.

const LEFT_ALONE_MS = 5 * 60_000;
const BUSY_MS = 300; // between looks at an agent that is at work
const QUIET_MS = 1500;
const RETRY_MS = 2000;
const PATIENCE_MS = 15_000;
const SETTLING_MS = 600; // longer than a double tap
const LOST = "The connection is lost. Trying again…";

const main = document.querySelector("main");
const byId = (id) => document.getElementById(id);
const keys = new WeakMap(); // a form keeps its key until it has been answered, so sending it again acts once

let touchedAt = Date.now();
let fetchedAt = Date.now();
let latestFetch = 0;
let isWatching = false;
let isSending = false;
let settling, fading;

class Refusal extends Error {}

async function ask(url, options) {
  const response = await fetch(url, { headers: { Accept: "application/json" }, ...options });
  if (response.ok) return response;
  throw new Refusal((await response.json()).error); // a proxy's own error is not JSON, and counts as a lost connection
}

const look = (url) => ask(url, { signal: AbortSignal.timeout(PATIENCE_MS) });

function tell(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// Change `old` into `fresh`, and keep what the person has typed, opened or focused.
function morph(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  if (old.matches("textarea, [data-own]")) return;
  let next = old.firstChild;
  const dropUpTo = (end) => {
    while (next !== end) {
      const dropped = next;
      next = next.nextSibling;
      dropped.remove();
    }
  };
  for (const child of [...fresh.childNodes]) {
    const twin = twinOf(child, next);
    if (twin) {
      dropUpTo(twin);
      next = twin.nextSibling;
      morph(twin, child);
    } else {
      old.insertBefore(child, next);
    }
  }
  dropUpTo(null);
}

// A node with an id may be anywhere further on. One without never takes the place of, or passes, one that has an id.
function twinOf(fresh, first) {
  for (let node = first; node; node = node.nextSibling) {
    if (node.nodeName === fresh.nodeName && node.id === fresh.id) return node;
    if (!fresh.id && (node.id || !(fresh instanceof Element))) break;
  }
  return null;
}

function keepingToTheEnd(change) {
  const page = document.documentElement;
  const wasAtTheEnd = page.scrollHeight - scrollY - innerHeight < 80;
  change();
  if (wasAtTheEnd && main.querySelector("[data-follow]")) scrollTo(0, page.scrollHeight);
}

// For a moment no form can be sent, since another button may have slid under the finger.
function settle() {
  document.body.classList.add("settling");
  clearTimeout(settling);
  settling = setTimeout(() => document.body.classList.remove("settling"), SETTLING_MS);
}

async function refresh() {
  const number = ++latestFetch;
  const html = await (await look(location.href)).text();
  if (number !== latestFetch) return;
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const cards = () => [...main.querySelectorAll(".card")].map((card) => card.id).join();
  const before = cards();
  keepingToTheEnd(() => morph(main, fresh.querySelector("main")));
  if (cards() !== before) settle();
  document.title = fresh.title;
  fetchedAt = Date.now();
}

// Gives the time until the next look.
async function update() {
  const every = main.dataset.every * 1000;
  const pulse = main.dataset.pulse && (await (await look(main.dataset.pulse)).json());
  const hasNews = pulse && pulse.seq !== Number(main.dataset.seq);
  if (hasNews || Date.now() - fetchedAt >= every) await refresh();
  if (!pulse) return every;
  const reply = byId("reply");
  if (reply) {
    const fresh = reply.cloneNode();
    fresh.innerHTML = pulse.reply; // made safe by the server, like the rest of the screen
    if (!reply.isEqualNode(fresh)) keepingToTheEnd(() => reply.replaceWith(fresh));
  }
  return reply && (pulse.busy || hasNews) ? BUSY_MS : Math.min(every, QUIET_MS);
}

// It ends when nobody is looking, so that a home which runs on demand can go to sleep.
async function watch() {
  if (isWatching || !main.dataset.every) return;
  isWatching = true;
  while (!document.hidden && Date.now() - touchedAt < LEFT_ALONE_MS) {
    const began = Date.now();
    let pause = RETRY_MS;
    try {
      pause = Math.max(await update(), Math.min(4 * (Date.now() - began), PATIENCE_MS)); // spare a busy machine
      tell("connection", "");
    } catch (error) {
      tell("connection", error instanceof Refusal ? error.message : LOST);
      fetchedAt = 0;
    }
    await new Promise((resume) => setTimeout(resume, pause));
  }
  if (!document.hidden) tell("connection", "Updates are paused. Touch the page to go on.");
  fetchedAt = 0;
  isWatching = false;
}

async function send(form, button) {
  if (!keys.has(form)) keys.set(form, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const body = new FormData(form, button);
  body.set("key", keys.get(form));
  const done = await (await ask(form.action, { method: "POST", body })).json();
  keys.delete(form);
  form.reset();
  if (done.go) {
    sessionStorage.setItem("said", done.said);
    return location.assign(new URL(done.go, form.action));
  }
  say(done.said);
  await refresh().catch(() => tell("connection", LOST));
  if (form.id === "composer") scrollTo(0, document.documentElement.scrollHeight);
  if (!form.isConnected) main.focus({ preventScroll: true });
}

function say(text) {
  tell("said", text);
  clearTimeout(fading);
  fading = setTimeout(() => tell("said", ""), 3000 + 50 * text.length);
}

addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post" || "plain" in form.dataset) return;
  event.preventDefault();
  if (isSending || document.body.classList.contains("settling")) return;
  document.body.classList.toggle("sending", (isSending = true));
  tell("refused", "");
  try {
    await send(form, event.submitter);
  } catch (error) {
    tell("refused", error instanceof Refusal ? error.message : "No answer came. Send it again; it will count only once.");
  }
  document.body.classList.toggle("sending", (isSending = false));
  settle();
});

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) {
    event.target.form.requestSubmit();
  }
  if (event.key === "Escape") tell("refused", "");
});

addEventListener("change", ({ target }) => {
  if (target.files) target.form.querySelector("output").value = [...target.files].map((file) => file.name).join(", ");
});

byId("refused").addEventListener("click", () => tell("refused", ""));

for (const sign of ["pointerdown", "pointermove", "keydown", "wheel", "visibilitychange"]) {
  document.addEventListener(sign, () => ((touchedAt = Date.now()), watch()), { passive: true });
}

say(sessionStorage.getItem("said") ?? "");
sessionStorage.removeItem("said");
if (main.querySelector("[data-follow]") && !location.hash) scrollTo(0, document.documentElement.scrollHeight);
watch();
