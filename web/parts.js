// The pieces that pages are made of.

import { Failure } from "./api.js";
import { h } from "./dom.js";
import { count, sum } from "./format.js";

const TONES = {
  good: ["ok", "active", "purged", "complete", "done", "agreed", "marked", "resumed"],
  info: ["pending", "requested", "confirmed", "approved", "restoring"],
  warn: ["waiting", "held", "paused", "unknown", "unfinished"],
  bad: ["alert", "blocked", "refused", "stalled", "failed"],
};

/** @param {string} word */
export const toneOf = (word) =>
  Object.entries(TONES).find(([, words]) => words.includes(word))?.[0] ?? "plain";

/** @param {string} word */
export const badge = (word, tone = toneOf(word)) => h("span", { class: `badge ${tone}` }, word);

/** @param {Child[]} text */
export const faint = (...text) => h("span", { class: "faint" }, text);

/** Sets the commands that a message names as code. @param {string} text */
export const prose = (text) =>
  text.split(/`(sexton [^`]*)`/).map((part, i) => (i % 2 ? h("code", {}, part) : part));

/** @param {string} text */
export const empty = (text) => h("p", { class: "empty" }, text);

/** @param {Child[]} children */
export const row = (...children) => h("div", { class: "row" }, children);

/** @param {Child} title @param {Child} about @param {Child[]} tools */
export const heading = (title, about, ...tools) =>
  h("header", {}, h("div", {}, h("h1", { tabindex: -1 }, title), faint(about)), row(tools));

/** @param {Child} title @param {Child} aside @param {Child[]} body */
export const card = (title, aside, ...body) =>
  h("section", { class: "card" }, h("header", {}, h("h2", {}, title), aside), body);

/** @param {string} tone @param {Child} title @param {Child[]} body */
export const banner = (tone, title, ...body) =>
  h("div", { class: `banner ${tone}` }, h("strong", {}, title), body);

/** @param {unknown} error */
export function failure(error) {
  const message = error instanceof Error ? error.message : String(error);
  const shown = banner("bad", message, error instanceof Failure && prose(error.hint));
  shown.role = "alert";
  return shown;
}

/** Leaves out what has no value. @param {Record<string, Child>} entries */
export const facts = (entries) =>
  h(
    "dl",
    { class: "facts" },
    Object.entries(entries).map(([name, value]) =>
      value ? [h("dt", {}, name), h("dd", {}, value)] : null,
    ),
  );

/**
 * A column whose title starts with `#` holds numbers.
 * @param {string[]} titles @param {Child[][]} rows @param {string} otherwise
 */
export function table(titles, rows, otherwise = "") {
  if (rows.length === 0) return empty(otherwise);
  /** @param {number} column */
  const kind = (column) => ({ class: titles[column].startsWith("#") && "number" });
  const head = titles.map((title, i) => h("th", kind(i), title.replace(/^#/, "")));
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell, i) =>
        h("td", kind(i), typeof cell !== "number" ? cell : cell ? count(cell) : faint(0)),
      ),
    ),
  );
  return h(
    "div",
    { class: "scroll" },
    h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)),
  );
}

/** Without the tables and the kinds of change that have no rows. @param {Tables} tables */
export function counts(tables) {
  const changed = Object.entries(tables).filter(([, numbers]) => sum(numbers) > 0);
  const kinds = Object.keys(changed[0]?.[1] ?? {}).filter((kind) =>
    changed.some(([, numbers]) => numbers[kind] > 0),
  );
  return table(
    ["Table", ...kinds.map((kind) => `#${kind[0].toUpperCase()}${kind.slice(1)}`)],
    changed.map(([name, numbers]) => [h("code", {}, name), ...kinds.map((kind) => numbers[kind])]),
    "No rows.",
  );
}

/** @param {string} page @param {Record<string, string>} query */
export const address = (page, query = {}) => `#${page}?${new URLSearchParams(query)}`;

/** @param {string | null | undefined} tenant @returns {Record<string, string>} */
export const inTenant = (tenant) => (tenant ? { tenant } : {});

/** @param {string | undefined} tenant */
export const ofTenant = (tenant) => (tenant ? ` of tenant ${tenant}` : "");

/** @param {{entity_type: string, entity_id: string, tenant_id?: string}} subject */
export const entityLink = ({ entity_type: entity, entity_id: id, tenant_id: tenant }) =>
  h(
    "a",
    { href: address("deletions", { entity, id, ...inTenant(tenant) }) },
    `${entity} `,
    h("bdi", {}, id),
    ofTenant(tenant),
  );

/** @param {string} text @param {string} page @param {Record<string, string>} query */
export const linkButton = (text, page, query) =>
  h("a", { class: "button", href: address(page, query) }, text);

/** @param {string[]} names */
export const entityChoice = (names) =>
  h(
    "select",
    { "aria-label": "Entity" },
    names.map((name) => h("option", { value: name }, name)),
  );
