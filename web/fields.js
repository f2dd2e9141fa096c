// The fields of forms, and the filters and paging of lists.

import { form, h } from "./dom.js";
import { address, linkButton, row } from "./parts.js";

/** @param {string} label @param {string} name @param {import("./dom.js").Attributes} more */
export const textField = (label, name, more = {}) =>
  h("label", { "data-key": name }, label, h("input", { name, spellcheck: "false", ...more }));

/** @param {string} label @param {string} name */
export const checkbox = (label, name, checked = false) =>
  h("label", { class: "row" }, h("input", { type: "checkbox", name, checked }), label);

/**
 * The empty value is shown as "any".
 * @param {string} label @param {string} name @param {string[]} values @param {string} [chosen]
 */
export const choice = (label, name, values, chosen) =>
  h(
    "label",
    { "data-key": name },
    label,
    h(
      "select",
      { name },
      values.map((value) => h("option", { value, selected: value === chosen }, value || "any")),
    ),
  );

/** Leaves out what an address has besides. @param {Query} query @param {string[]} names */
export const pick = (query, names) =>
  Object.fromEntries(Object.entries(query).filter(([name]) => names.includes(name)));

export const FILTERS = ["entity", "id", "tenant", "search"];

/**
 * The filter is kept in the page's address.
 * @param {string} page @param {Query} query @param {Caller} caller @param {Child[]} more
 */
export const filterForm = (page, query, caller, ...more) =>
  form(
    (values) => location.assign(address(page, values)),
    "fields",
    textField("Search", "search", { value: query.search, placeholder: "ID, operator or reason" }),
    more,
    choice("Entity", "entity", ["", ...caller.entities.map(({ name }) => name)], query.entity),
    textField("ID", "id", { value: query.id }),
    textField("Tenant", "tenant", { value: query.tenant }),
    row(h("button", {}, "Filter"), Object.keys(query).length > 0 && linkButton("Clear", page, {})),
  );

/**
 * Links to the neighbouring pages of a list, which are `before` and `after` these numbers.
 * @param {string} page @param {Query} filter @param {number | null} before @param {number | null} after
 */
export const pager = (page, filter, before, after) =>
  row(
    after !== null && linkButton("Later", page, { ...filter, after: `${after}` }),
    before !== null && linkButton("Earlier", page, { ...filter, before: `${before}` }),
  );
