// Calling the daemon. The key is in local storage, which, unlike a cookie, no other port can see.

export class Refusal extends Error {}
export class Disconnected extends Error {}

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const STAY_MILLISECONDS = 30_000;

/** Sends "changed" after a write, and "disconnected" with the cause. */
export const events = new EventTarget();

// The project is this tab's own. A new tab starts in the one that `slm ui` was last run in.
export const project = () => sessionStorage.getItem("project") ?? localStorage.getItem("project") ?? "";
export const setProject = (folder) => sessionStorage.setItem("project", folder);

function disconnect(cause) {
  events.dispatchEvent(new CustomEvent("disconnected", { detail: cause }));
  return new Disconnected(cause);
}

let hasLeft = false;

async function post(path, body, secret = localStorage.getItem("key")) {
  // Once the daemon has left, anyone may take its port: nothing more is sent until `slm ui` vouches for it.
  if (hasLeft) throw disconnect("left");
  const request = { method: "POST", headers: { Authorization: `Bearer ${secret}` }, body: JSON.stringify(body) };
  const response = await fetch(path, request).catch(() => null);
  hasLeft = !response || response.status === 503;
  if (hasLeft) throw disconnect("left");
  if (response.status === 401) throw disconnect("locked");
  const reply = await response.json();
  if (!response.ok) throw new Refusal(reply.error);
  return reply;
}

export function call(operation, given = {}) {
  const query = new URLSearchParams(project() ? { zone, project: project() } : { zone });
  return post(`/v1/${operation.replaceAll(" ", "/")}?${query}`, given);
}

export async function change(operation, given) {
  const reply = await call(operation, given);
  events.dispatchEvent(new Event("changed"));
  return reply;
}

/** Trade the link's ticket for a key. A used link does no harm to a browser that has a key already. */
export async function enter(ticket) {
  const response = await fetch("/ui/enter", { method: "POST", headers: { Authorization: `Bearer ${ticket}` } });
  if (!response.ok) return;
  const { key, folder } = await response.json();
  localStorage.setItem("project", folder);
  localStorage.setItem("key", key);
  setProject(folder);
  resume();
}

function resume() {
  hasLeft = false;
  events.dispatchEvent(new Event("connected"));
}

const stay = () => post("/ui/stay", {});
setInterval(stay, STAY_MILLISECONDS);
addEventListener("focus", () => location.hash.startsWith("#/") && stay());
addEventListener("storage", (event) => event.key === "key" && resume());
