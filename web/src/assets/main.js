// Every page works without this. It adds moves on the board, keys, copying, and updates in place.

import { afterArrival, announce, isWaiting, keepFresh, revealScriptedControls } from "./live.js";
import { follow, isAhead, keepVariations, settle, step, visit } from "./study.js";

const POPUPS = ":is(.menu, .confirm)[open]";

/** The move of the row under the pointer. @type {string | null | undefined} */
let pointed = null;

revealScriptedControls(document);
settle();
keepFresh();

document.addEventListener("patched", () => {
  settle();
  showPointed();
});
addEventListener("popstate", () => document.querySelector(".study") && visit(location.href, "replaceState"));

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  const link = event.target.closest(".study a[href]");
  const menu = event.target.closest("details[open]");
  for (const open of document.querySelectorAll(POPUPS)) {
    if (open !== menu || link) open.removeAttribute("open");
  }
  const button = event.target.closest("[data-copy]");
  if (button) afterArrival(() => copy(button));
  if (link instanceof HTMLAnchorElement && !isModified(event)) takeClick(link, event);
});

// A form names the position, so while the board is ahead of the page it is sent only once the page has caught up.
document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!(form instanceof HTMLFormElement)) return;
  if (!isWaiting()) {
    keepVariations();
    return;
  }
  event.preventDefault();
  afterArrival(() => {
    if (form.isConnected) form.requestSubmit(form.contains(submitter) ? submitter : null);
  });
});

document.addEventListener("keydown", (event) => {
  for (const open of event.key === "Escape" ? document.querySelectorAll(`${POPUPS}, details[open]:focus-within`) : []) {
    open.removeAttribute("open");
    open.querySelector("summary")?.focus();
  }
  if (isModified(event) || (event.target instanceof Element && event.target.closest("input, textarea, select, pre"))) return;
  if (!document.querySelector(`.steps [aria-keyshortcuts="${CSS.escape(event.key)}"]`)) return;
  event.preventDefault();
  step(event.key);
});

for (const type of ["pointerover", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    pointed = target instanceof Element ? target.closest("tr[data-move]")?.getAttribute("data-move") : null;
    showPointed();
  });
}

// Typing beside a preset's last choice means that choice.
document.addEventListener("input", ({ target }) => {
  const radio = target instanceof Element ? target.closest(".presets label")?.querySelector("input") : null;
  if (radio) radio.checked = true;
});

// A file may be dropped anywhere on a page that takes one.
const fileField = document.querySelector(".drop input");
if (fileField instanceof HTMLInputElement) {
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    fileField.files = event.dataTransfer.files;
    fileField.scrollIntoView({ block: "center" });
  });
}

/**
 * A click acts on the position on the board, which may be ahead of the one that the link was written for.
 * @param {HTMLAnchorElement} link
 * @param {MouseEvent} event
 */
function takeClick(link, event) {
  const key = link.getAttribute("aria-keyshortcuts");
  if (isAhead() && link.closest("[data-of-position]")) {
    // It is a move or a game of another position, and means nothing here.
    event.preventDefault();
  } else if (key) {
    event.preventDefault();
    step(key);
  } else if (link.pathname === location.pathname) {
    event.preventDefault();
    follow(link.href);
  } else if (isWaiting()) {
    event.preventDefault();
    afterArrival(() => link.click());
  }
}

/** @param {MouseEvent | KeyboardEvent} event */
function isModified(event) {
  return event.ctrlKey || event.metaKey || event.altKey || event.shiftKey;
}

function showPointed() {
  for (const arrow of document.querySelectorAll(".arrows path")) {
    arrow.classList.toggle("pointed", arrow.getAttribute("data-move") === pointed);
  }
}

/** @param {Element} button */
async function copy(button) {
  const block = button.previousElementSibling;
  if (!block) return;
  try {
    await navigator.clipboard.writeText(block.textContent ?? "");
    announce("Copied");
  } catch {
    // Browsers keep the clipboard from pages without TLS.
    getSelection()?.selectAllChildren(block);
    announce("Selected: copy it with your keyboard");
  }
  setTimeout(announce, 1500, "");
}
