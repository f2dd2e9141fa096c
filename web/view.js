// Shows one page, keeps it up to date, and says how old it is when that fails.

import { Failure } from "./api.js";
import { fill, h } from "./dom.js";
import { duration, time } from "./format.js";
import { banner, failure, faint, heading } from "./parts.js";
import { patch } from "./patch.js";
import { pauseBanner } from "./pause.js";

const REFRESH_MS = 5000;
const STALE_MS = 15_000;

// The agent has usually done its part of an action by then.
const FOLLOW_UP_MS = 1000;

const ageNotice = h("div", { class: "stack age" });
const pauseNotice = h("div", { class: "stack" });
const content = h("div", { class: "page" });
const readTime = h("footer");
export const main = h("main", {}, ageNotice, pauseNotice, content, readTime);

/**
 * One stay on a page.
 * @typedef {object} Visit
 * @property {Route} route
 * @property {Query} query
 * @property {Caller} caller
 * @property {Memory} memory
 * @property {number} turn of the latest read; the answers to earlier ones are dropped
 * @property {number} dueAt when the next read starts
 * @property {number | null} readAt when the last read that succeeded had started
 * @property {string} trouble why the last read failed
 */

/** @type {Visit | null} */
let visit = null;
let changedAt = 0;
let shownAt = 0;

export const focusHeading = () => content.querySelector("h1")?.focus({ preventScroll: true });

/** @param {Visit} current */
function showAge({ readAt, trouble }) {
  // Until a page has loaded, the one before it is still shown.
  const age = Date.now() - (readAt ?? shownAt);
  const isFailure = readAt === null && main.ariaBusy === "false";
  const isStale = !isFailure && (trouble !== "" || age > STALE_MS);
  main.classList.toggle("stale", isStale);
  patch(
    ageNotice,
    isStale &&
      banner(
        "bad",
        `This page is ${duration(Math.round(age / 1000))} old, and may no longer be true`,
        trouble || "The agent has not answered yet.",
      ),
  );
}

/** @param {Visit} current @param {Child} shown @param {number} startedAt */
function showPage(current, shown, startedAt) {
  const isFirst = main.ariaBusy === "true";
  const hadFocus = content.contains(document.activeElement);
  (isFirst || current.route.isStill ? fill : patch)(content, shown);
  patch(readTime, faint("Read at ", time(new Date(startedAt).toISOString()), " UTC"));
  main.ariaBusy = "false";
  if (isFirst || (hadFocus && !content.contains(document.activeElement))) focusHeading();
}

/** @param {Visit} current */
async function read(current) {
  const { route, query, caller, memory } = current;
  const turn = ++current.turn;
  const isLatest = () => visit === current && current.turn === turn;
  const startedAt = Date.now();
  current.dueAt = Infinity;
  const readPage = async () => {
    if (route.isStill && current.readAt !== null) return;
    try {
      const shown = await route.show(query, caller, memory);
      if (!isLatest()) return;
      showPage(current, shown, startedAt);
      current.readAt ??= startedAt;
    } catch (error) {
      if (isLatest() && current.readAt === null)
        showPage(current, [heading(route.title, ""), failure(error)], startedAt);
      throw error;
    }
  };
  const readPause = pauseBanner(caller).then((shown) => isLatest() && patch(pauseNotice, shown));
  const results = await Promise.allSettled([readPage(), readPause]);
  if (!isLatest()) return;
  const error = results.find((each) => each.status === "rejected")?.reason;
  if (error instanceof Failure && error.status === 401)
    dispatchEvent(new CustomEvent("unauthorized", { detail: error }));
  current.trouble = error?.message ?? "";
  if (!error) current.readAt = startedAt;
  current.dueAt = Date.now() + (Date.now() - changedAt < REFRESH_MS ? FOLLOW_UP_MS : REFRESH_MS);
  showAge(current);
}

/** @param {Route} route @param {Query} query @param {Caller} caller */
export function open(route, query, caller) {
  shownAt = visit?.readAt ?? Date.now();
  visit = { route, query, caller, memory: {}, turn: 0, dueAt: 0, readAt: null, trouble: "" };
  main.ariaBusy = "true";
  showAge(visit);
  read(visit);
}

export function close() {
  visit = null;
  for (const each of [pauseNotice, content, readTime]) fill(each);
}

function tick() {
  if (!visit || document.hidden) return;
  showAge(visit);
  if (Date.now() >= visit.dueAt) read(visit);
}

addEventListener("changed", () => {
  changedAt = Date.now();
  if (visit) read(visit);
});
document.addEventListener("visibilitychange", tick);
setInterval(tick, FOLLOW_UP_MS / 2);
