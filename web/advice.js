// The API's messages are also the commands', so they advise flags and commands. This puts the
// console's own controls and pages in their place.

import { h } from "./dom.js";

/** The label of the checkbox that does what each flag does. */
export const OPTIONS = {
  "--force": "Approve even a large share of the table",
  "--missing-ok": "Allow IDs or values that have no row",
  "--purge": "Waive the grace period",
};

/** @type {[string, string][]} */
const PHRASES = [
  ["with --tenant, or as `tenant` in the HTTP API", "in the Tenant field"],
  ["--tenant", "the tenant"],
  ["--batch-size", "batch.size in the config"],
  ["`--plan atomic`", "plan: atomic"],
  ["with `sexton status --by` in", "in the console of"],
  ["see `sexton stream rewind --help`", "see the manual on `sexton stream rewind`"],
  ["the agent, or `sexton purge`,", "the agent"],
  ["the agent, or `sexton purge`", "the agent"],
  ["run `sexton restore` again", "restore it again"],
  ["run `sexton resume`", "press Resume"],
  ["`sexton resume`", "the end of the pause"],
  ...Object.entries(OPTIONS).map(
    ([flag, label]) => /** @type {[string, string]} */ ([flag, `“${label}”`]),
  ),
];

const ISO_TIME = /\b(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)(?:\.\d+)?Z/g;

/** @type {Record<string, [string, string]>} */
const PAGES = {
  "sexton audit": ["the audit log", "#audit"],
  "sexton dead-letters list": ["the dead letters", "#dead-letters"],
  "sexton hold list": ["the Holds page", "#holds"],
  "sexton orphans list": ["the Orphans page", "#orphans"],
};

/** @param {string} text */
function command(text) {
  if (!(text in PAGES)) return h("code", {}, text);
  const [title, href] = PAGES[text];
  return h("a", { href }, title);
}

/** @param {string} text */
const reworded = (text) =>
  PHRASES.reduce(
    (all, [phrase, words]) => all.replaceAll(phrase, words),
    text.replace(ISO_TIME, "$1 $2 UTC"),
  );

/** What is in backquotes is set as code, unless a page replaces it. @param {string} text @returns {Child} */
export const prose = (text) =>
  reworded(text)
    .split(/`([^`]*)`/)
    .map((part, i) => (i % 2 ? command(part) : part));
