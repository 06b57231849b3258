// A board with its line: the explorer, a game or a drill. It shows an address at once, and the rest of the page follows.

import * as board from "./board.js";
import { go, isWaiting, send } from "./live.js";
import { START, play, san } from "./rules.js";
import { ends, grow, plant, wordsTo, write } from "./tree.js";

/** @import { Move } from "./rules.js" */
/** @import { Step } from "./tree.js" */

/** The key in the tab's storage under which the variations wait while a form is sent. */
const KEPT = "variations";

let rootFen = START;
let root = plant(START);
let address = new URL(location.href);
let line = [root];
let ply = 0;
let isFlipped = false;
/** The position that the rest of the page is about. @type {Step | undefined} */
let answered;
/** What is on the board. @type {{step?: Step, isFlipped?: boolean}} */
let drawn = {};
/** Where Forward goes from the end of a line: the book's main line, from the first position on. @type {string[]} */
let expected = [];
/** Presses of Forward that wait for the book's next moves. */
let owed = 0;

const study = () => /** @type {HTMLElement | null} */ (document.querySelector(".study"));
const isDrill = () => Boolean(document.querySelector(".drill"));
/** Only the explorer has them. */
const hasVariations = () => study()?.dataset.next !== undefined;
/** @param {string | null | undefined} text */
const split = (text) => (text ? text.split(" ") : []);
const played = () => line.slice(1).map(({ word }) => word);

/** Takes the place from the page that the server sent. */
export function settle() {
  const data = study()?.dataset;
  if (!data?.address || !read(new URL(data.address, location.href))) return;
  answered = line[ply];
  takeKeptVariations();
  expected = [...played().slice(0, ply), ...split(data.next)];
  draw();
  const presses = owed;
  owed = 0;
  for (let press = 0; press < presses; press++) step("ArrowRight");
}

/** Whether the board shows another position than the rest of the page. */
export const isAhead = () => isWaiting() && line[ply] !== answered;

/**
 * Follows a link of the page. While another page is on its way, it takes from the link only what that changes, such as the
 * order of the table, so that no move is taken back.
 * @param {string} href
 */
export function follow(href) {
  const writtenFor = study()?.dataset.address;
  if (!isWaiting() || isDrill() || !writtenFor) return visit(href);
  const before = new URL(writtenFor, location.href).searchParams;
  const after = new URL(href).searchParams;
  const to = new URL(address);
  for (const name of new Set([...before.keys(), ...after.keys()])) {
    const value = after.get(name);
    if (value === before.get(name)) continue;
    if (value === null) to.searchParams.delete(name);
    else to.searchParams.set(name, value);
  }
  visit(to.href);
}

/** A form's answer is a new page with a new entry in the history, which knows nothing of the variations. */
export function keepVariations() {
  if (!hasVariations()) return;
  sessionStorage.setItem(KEPT, JSON.stringify({ fen: rootFen, lines: ends(root).map(wordsTo) }));
}

function takeKeptVariations() {
  const kept = sessionStorage.getItem(KEPT);
  sessionStorage.removeItem(KEPT);
  if (!kept || !hasVariations()) return;
  /** @type {{fen: string, lines: string[][]}} */
  const { fen, lines } = JSON.parse(kept);
  if (fen !== rootFen) return;
  const words = played();
  // A line that was there before keeps its place among the others. One that was pasted goes first.
  if (lines.some((known) => words.every((word, index) => word === known[index]))) root.children = [];
  for (const known of lines) grow(root, known);
  line = grow(root, words) ?? [root];
  answered = line[ply];
  history.replaceState(ends(root).map(wordsTo), "");
}

/** @param {string} to @param {"pushState" | "replaceState"} [entry] */
export function visit(to, entry = "pushState") {
  owed = 0;
  const isKnown = !isDrill() && read(new URL(to));
  go(to, entry, hasVariations() ? ends(root).map(wordsTo) : null);
  if (isKnown) draw();
}

/** @param {string} key of a button under the board */
export function step(key) {
  if (owed > 0 && key === "ArrowLeft") return void owed--;
  const [to, kept] = [targets()[key], key === "f" ? owed : 0];
  if (to) visit(to);
  owed += kept + Number(!to && key === "ArrowRight" && mayGoOn());
}

/** Whether the answer that is on its way may bring moves for Forward. */
const mayGoOn = () => isWaiting() && hasVariations();

/** Whether the script understands it. The server understands more. @param {URL} url */
function read(url) {
  const given = url.searchParams;
  const { fen = given.get("fen") ?? START, moves = given.get("moves") } = study()?.dataset ?? {};
  if (fen.split(" ").length !== 6) return false;
  if (fen !== rootFen) [rootFen, root] = [fen, plant(fen)];
  // The variations outlast a reload.
  if (root.children.length === 0) for (const words of history.state ?? []) grow(root, words);
  const found = grow(root, split(moves));
  if (!found) return false;
  [address, line, isFlipped] = [url, found, given.has("flip")];
  ply = Math.min(Number(given.get("ply") ?? Infinity), line.length - 1);
  return true;
}

/** @param {string[]} words @param {number} plies */
function link(words, plies, flips = isFlipped) {
  const url = new URL(address);
  const place = { moves: study()?.dataset.moves ? "" : words.join(" "), ply: plies < words.length ? `${plies}` : "", flip: flips ? "1" : "" };
  for (const [name, value] of Object.entries(place)) {
    url.searchParams.delete(name);
    if (value) url.searchParams.set(name, value);
  }
  return url.href;
}

/** @returns {Record<string, string | false>} */
function targets() {
  const words = played();
  const isExpected = expected.length > ply && words.every((word, index) => word === expected[index]);
  return {
    Home: ply > 0 && link(words, 0),
    ArrowLeft: ply > 0 && link(words, ply - 1),
    ArrowRight: ply < words.length ? link(words, ply + 1) : isExpected && link(expected.slice(0, ply + 1), ply + 1),
    End: ply < words.length && link(words, words.length),
    f: link(words, ply, !isFlipped),
  };
}

/** The rest of the line stays if the step is on it. @param {Step} to */
function jump(to) {
  visit(link(line.includes(to) ? played() : wordsTo(ends(to)[0]), wordsTo(to).length));
}

/** @param {Move} move */
async function choose(move) {
  const [word, { position }] = [san(line[ply].position, move), line[ply]];
  const form = document.querySelector(".legal")?.closest("form");
  if (!form) return jump(/** @type {Step[]} */ (grow(line[ply], [word]))[1]);
  board.draw(play(position, move), { isFlipped, last: move, slides: true });
  drawn = {};
  await send(form, { answer: word });
  settle();
}

function draw() {
  const now = line[ply];
  study()?.toggleAttribute("data-ahead", isAhead());
  if (now !== drawn.step || isFlipped !== drawn.isFlipped) {
    const slides = now.parent === drawn.step || isDrill();
    board.draw(now.position, { isFlipped, last: now.move, slides, choose: document.querySelector(".legal") ? choose : undefined });
    drawn.step?.button?.removeAttribute("aria-current");
    drawn = { step: now, isFlipped };
    drawList();
  }
  for (const [key, to] of Object.entries(targets())) {
    const button = document.querySelector(`.steps [aria-keyshortcuts="${key}"]`);
    const isOpen = to || (key === "ArrowRight" && mayGoOn());
    button?.removeAttribute(isOpen ? "aria-disabled" : "href");
    button?.setAttribute(isOpen ? "href" : "aria-disabled", isOpen ? to || address.href : "true");
  }
}

function drawList() {
  const [list, focused] = [document.querySelector(".line[data-own]"), document.activeElement];
  if (!list) return;
  list.replaceChildren();
  write(list, root.children[0], jump);
  const current = line[ply].button;
  current?.setAttribute("aria-current", "step");
  if (list.contains(focused)) current?.focus({ preventScroll: true });
  list.scrollTo((current?.offsetLeft ?? 0) - list.clientWidth / 2, (current?.offsetTop ?? 0) - list.clientHeight / 2);
}
