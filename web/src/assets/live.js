// Fetches pages and patches them into the one on screen, so that focus, scrolling, selections and typing survive.

const REFRESH_MILLIS = 2000;
const SLOW_MILLIS = 1500;
const PATIENCE_MILLIS = 15000;
/** A held key asks for one page, not for thirty a second. */
const PAUSE_MILLIS = 60;

/** The one fetch that may change the page. @type {AbortController | null} */
let current = null;
/** Where the user went, until its page is here. @type {{address: string, state: unknown} | null} */
let wanted = null;

/** What the user asked of the page that is on its way. @type {(() => void) | null} */
let deferred = null;

const main = () => document.querySelector("main");
/** @param {number} millis */
const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

/** Whether the page is behind its address. */
export const isWaiting = () => wanted !== null;

/** Acts now or, if a page is on its way, once that is here. Going elsewhere meanwhile cancels it. @param {() => void} act */
export function afterArrival(act) {
  if (isWaiting()) deferred = act;
  else act();
}

/**
 * Goes to another state of this page.
 * @param {string} address
 * @param {"pushState" | "replaceState"} entry
 * @param {unknown} state for the history to keep
 */
export function go(address, entry, state) {
  const pause = isWaiting() ? PAUSE_MILLIS : 0;
  main()?.setAttribute("aria-busy", "true");
  wanted = { address, state };
  deferred = null;
  try {
    history[address === location.href ? "replaceState" : entry](state, "", address);
  } catch {
    // Browsers limit how often an address may change. The page's arrival sets it.
  }
  refresh(pause);
}

export async function keepFresh() {
  for (;;) {
    await sleep(REFRESH_MILLIS);
    if (!current && (isWaiting() || (main()?.hasAttribute("data-live") && !document.hidden))) await refresh(0);
  }
}

/** @param {HTMLFormElement} form @param {Record<string, string>} more */
export async function send(form, more) {
  const body = new URLSearchParams([...new FormData(form), ...Object.entries(more)].map(([name, value]) => [name, String(value)]));
  const failure = await load(form.action, 0, body);
  if (failure) announce(`That was not kept: ${failure}.`);
}

/** @param {string} text */
export function announce(text) {
  const status = document.getElementById("status");
  if (status && status.textContent !== text) status.textContent = text;
}

/** @param {ParentNode} page */
export function revealScriptedControls(page) {
  for (const button of page.querySelectorAll("[data-copy]")) button.removeAttribute("hidden");
}

/** @param {number} pause */
async function refresh(pause) {
  const failure = await load(wanted?.address ?? location.href, pause);
  if (failure) announce(`This page is not up to date: ${failure}. Trying again…`);
}

/** Gives the reason if it fails. @param {string} address @param {number} pause @param {URLSearchParams} [body] */
async function load(address, pause, body) {
  current?.abort();
  const own = (current = new AbortController());
  const slow = setTimeout(() => current === own && (body || isWaiting()) && announce("The server is slow. Waiting for it…"), SLOW_MILLIS);
  try {
    if (pause) await sleep(pause);
    const signal = AbortSignal.any([own.signal, AbortSignal.timeout(PATIENCE_MILLIS)]);
    const response = await fetch(address, { method: body ? "POST" : "GET", body, signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (current !== own) return "";
    // Any other refusal is a page that explains itself, such as the login form.
    if (response.status >= 500 || response.status === 429 || !page.querySelector("main")) {
      return page.querySelector("[role=alert]")?.textContent ?? "the server does not answer";
    }
    if (wanted || response.redirected) history.replaceState(wanted?.state, "", response.url);
    if (wanted || body || document.getElementById("status")?.textContent?.endsWith("…")) announce("");
    show(page);
    return "";
  } catch {
    return current === own ? "the server does not answer" : "";
  } finally {
    clearTimeout(slow);
    if (current === own) current = null;
  }
}

/** @param {Document} page */
function show(page) {
  const isNew = wanted !== null;
  wanted = null;
  revealScriptedControls(page);
  document.title = page.title;
  for (const part of ["header.top", "main"]) {
    const [old, fresh] = [document.querySelector(part), page.querySelector(part)];
    if (old && fresh) patch(old, fresh);
  }
  if (isNew) document.querySelector(".explorer .scroller")?.scrollTo(0, 0);
  document.dispatchEvent(new Event("patched"));
  const act = deferred;
  deferred = null;
  act?.();
}

/** @param {ChildNode} old @param {ChildNode} fresh */
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element) || old.tagName !== fresh.tagName) return old.replaceWith(fresh);
  // The script draws these itself.
  if (old.hasAttribute("data-own") && fresh.hasAttribute("data-own")) return;
  // What the user has unfolded stays so, until it is something else.
  if (old.id === fresh.id && old instanceof HTMLDetailsElement) fresh.toggleAttribute("open", old.open);
  // The server sends no style: it is the size that the user gave to a box.
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "style") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  for (const [index, child] of freshes.entries()) {
    if (index < olds.length) patch(olds[index], child);
    else old.append(child);
  }
  for (const extra of olds.slice(freshes.length)) extra.remove();
}
