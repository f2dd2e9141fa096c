import { get, post } from "./api.js";
import { fill, form, h } from "./dom.js";
import { FILTERS, choice, filterForm, pager, pick, textField } from "./fields.js";
import { time } from "./format.js";
import {
  address,
  badge,
  card,
  failure,
  faint,
  heading,
  inTenant,
  linkIfEntity,
  queryOf,
  table,
} from "./parts.js";

const STATUSES = ["", "pending", "blocked", "confirmed", "purged", "restoring", "restored"];

// A column's value is personal data, so it goes in a request's body, and never into an address.
/** @param {Query} values @param {HTMLFormElement} shown */
async function lookUp({ entity, by, value, tenant }, shown) {
  const kind = { entity, ...inTenant(tenant) };
  try {
    const subject = by
      ? queryOf(await post("lookup", { ...kind, by, value }))
      : { ...kind, id: value };
    location.assign(address("entity", subject));
  } catch (error) {
    for (const output of shown.querySelectorAll("output")) fill(output, failure(error));
  }
}

/** @param {Caller} caller */
const lookUpCard = ({ entities }) =>
  card(
    "Find an entity",
    null,
    form(
      lookUp,
      "fields",
      choice(
        "Entity",
        "entity",
        entities.map(({ name }) => name),
      ),
      textField("ID or value", "value", { required: true, autocomplete: "off" }),
      textField("Column, if not the ID", "by", { placeholder: "email" }),
      textField("Tenant", "tenant"),
      h("button", { class: "primary" }, "Look up"),
      h("output"),
    ),
  );

/** @type {Page} */
export async function deletions(query, caller) {
  const filter = pick(query, [...FILTERS, "status", "era"]);
  /** @type {{deletions: Deletion[], next: number | null, previous: number | null}} */
  const page = await get("deletions", { ...filter, ...pick(query, ["before", "after"]) });
  return [
    heading("Deletions", "The latest first. A tombstone moves to the history when it expires"),
    caller.entities.length > 0 && lookUpCard(caller),
    card(
      "Tombstones",
      pager("deletions", filter, page.next, page.previous),
      filterForm(
        "deletions",
        query,
        caller,
        choice("Status", "status", STATUSES, query.status),
        choice("Among", "era", ["current", "history"], query.era),
      ),
      table(
        ["Entity", "Status", "Deleted", "By", "Reason"],
        page.deletions.map((each) => [
          linkIfEntity(caller, each, { event: each.delete_event_id }),
          badge(each.status),
          time(each.deleted_at),
          each.operator_id || faint(each.source),
          each.reason,
        ]),
        "No tombstone matches.",
      ),
    ),
  ];
}
