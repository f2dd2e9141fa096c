// The pieces that pages are made of.

import { prose } from "./advice.js";
import { Failure } from "./api.js";
import { h, nodes } from "./dom.js";
import { count, sum } from "./format.js";

const TONES = {
  good: ["ok", "active", "purged", "complete", "done", "agreed", "marked", "resumed"],
  info: ["pending", "requested", "confirmed", "approved", "restoring", "scanning"],
  warn: ["waiting", "held", "paused", "unknown", "unfinished", "incomplete"],
  bad: ["alert", "blocked", "refused", "stalled", "failed", "late"],
};

/** @param {string} word */
export const toneOf = (word) =>
  Object.entries(TONES).find(([, words]) => words.includes(word))?.[0] ?? "plain";

/** @param {string} word */
export const badge = (word, tone = toneOf(word)) => h("span", { class: `badge ${tone}` }, word);

/** @param {Child[]} text */
export const faint = (...text) => h("span", { class: "faint" }, text);

/** @param {string[]} names */
export const codes = (names) => names.map((name, i) => [i > 0 && ", ", h("code", {}, name)]);

/** @param {string} text */
export const empty = (text) => h("p", { class: "empty" }, text);

/** @param {Child[]} children */
export const row = (...children) => h("div", { class: "row" }, children);

/** @param {Child} title @param {Child} about @param {Child[]} tools */
export const heading = (title, about, ...tools) =>
  h("header", {}, h("div", {}, h("h1", { tabindex: -1 }, title), faint(about)), row(tools));

/** @param {Child} title @param {Child} aside @param {Child[]} body */
export function card(title, aside, ...body) {
  const name = h("h2", {}, title);
  const attributes = { class: "card", "data-key": name.textContent ?? "" };
  return h("section", attributes, h("header", {}, name, aside), body);
}

/** @param {Child[]} items */
export const list = (items) =>
  h(
    "ul",
    {},
    items.map((each) => h("li", {}, each)),
  );

/** @param {string} tone @param {Child} title @param {Child[]} body */
export const banner = (tone, title, ...body) =>
  h("div", { class: `banner ${tone}` }, h("strong", {}, title), body);

/** @param {unknown} error */
export function failure(error) {
  const message = error instanceof Error ? error.message : String(error);
  const shown = banner("bad", prose(message), error instanceof Failure && prose(error.hint));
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
 * A column whose title starts with `#` holds numbers. One that is empty in every row is left out.
 * @param {string[]} titles @param {Child[][]} rows @param {string} otherwise
 */
export function table(titles, rows, otherwise = "") {
  if (rows.length === 0) return empty(otherwise);
  const columns = titles
    .map((title, i) => ({ i, title: title.replace(/^#/, ""), kind: title[0] === "#" && "number" }))
    .filter(({ i }) => rows.some((cells) => nodes(cells[i]).some((node) => node !== "")));
  /** @param {Child} cell */
  const content = (cell) => (typeof cell !== "number" ? cell : cell ? count(cell) : faint(0));
  const head = columns.map(({ title, kind }) => h("th", { class: kind }, title));
  const body = rows.map((cells) => {
    const shown = columns.map(({ i, title, kind }) =>
      h("td", { class: kind, "data-key": title }, h("div", {}, content(cells[i]))),
    );
    return h("tr", { "data-key": shown[0].textContent ?? "" }, shown);
  });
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

/** @param {string} page @param {Query} query */
export const address = (page, query = {}) => `#${page}?${new URLSearchParams(query)}`;

/** @param {string | null | undefined} tenant @returns {Query} */
export const inTenant = (tenant) => (tenant ? { tenant } : {});

/** @param {string | undefined} tenant */
export const ofTenant = (tenant) => (tenant ? ` of tenant ${tenant}` : "");

/** @param {Subject} subject */
export const nameOf = ({ entity_type, entity_id, tenant_id }) =>
  `${entity_type} ${entity_id}${ofTenant(tenant_id)}`;

/** How routes and addresses name an entity. @param {Subject} subject */
export const queryOf = ({ entity_type: entity, entity_id: id, tenant_id: tenant }) => ({
  entity,
  id,
  ...inTenant(tenant),
});

/** @param {Subject} subject @param {Query} more */
export const entityLink = (subject, more = {}) =>
  h(
    "a",
    { href: address("entity", { ...queryOf(subject), ...more }) },
    `${subject.entity_type} `,
    h("bdi", {}, subject.entity_id),
    ofTenant(subject.tenant_id),
  );

/**
 * Retention's large trees are recorded like entities, but have no page.
 * @param {Caller} caller @param {Subject} subject @param {Query} more
 */
export const linkIfEntity = (caller, subject, more = {}) =>
  caller.entities.some(({ name }) => name === subject.entity_type)
    ? entityLink(subject, more)
    : nameOf(subject).trim();

/** @param {string} text @param {string} page @param {Query} query */
export const linkButton = (text, page, query) =>
  h("a", { class: "button", "data-key": text, href: address(page, query) }, text);
