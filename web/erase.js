// Nothing can be erased here that has not been previewed, and has not changed since.

import { actionButton } from "./action.js";
import { OPTIONS, prose } from "./advice.js";
import { post } from "./api.js";
import { fill, form, h } from "./dom.js";
import { checkbox, choice, textField } from "./fields.js";
import { counted, duration, time } from "./format.js";
import {
  address,
  banner,
  card,
  codes,
  counts,
  empty,
  entityLink,
  failure,
  faint,
  heading,
  inTenant,
  list,
  nameOf,
  ofTenant,
  queryOf,
  row,
} from "./parts.js";
import { pauseNote } from "./pause.js";

/**
 * @typedef {object} Order
 * @property {string} entity
 * @property {string} [tenant]
 * @property {string[]} [ids]
 * @property {string} [by]
 * @property {string[]} [values]
 * @property {boolean} purge
 * @property {boolean} missing_ok
 */

/** @param {Query} values @returns {Order} */
function orderOf({ entity, tenant, lines, by, purge, missing_ok }) {
  const given = lines.split(/\r?\n/).filter((line) => line.trim() !== "");
  return {
    entity,
    ...inTenant(tenant),
    ...(by ? { by, values: given } : { ids: given }),
    purge: Boolean(purge),
    missing_ok: Boolean(missing_ok),
  };
}

/** @param {Order} order @param {string} id @returns {Subject} */
const subjectOf = ({ entity, tenant }, id) => ({
  entity_type: entity,
  entity_id: id,
  tenant_id: tenant,
});

/** @param {Order} order @param {Preview} preview */
const questionOf = (order, { entities, ids }) =>
  entities === 1
    ? `Erase ${nameOf(subjectOf(order, ids[0]))}?`
    : `Erase these ${entities} of ${order.entity}${ofTenant(order.tenant)}?`;

/** @param {Preview} preview @param {number} grace in seconds */
function effectOf({ hides, at_request, services }, grace) {
  const when = services.length > 0 ? "as soon as every service agrees" : "at once";
  if (grace === 0) return `The agent purges the rows ${when}. This cannot be undone.`;
  const first = hides ? "hides the rows, and purges them" : "purges the rows";
  const lost =
    at_request.length > 0 ? ` Those of ${at_request.join(", ")} go at once, for good.` : "";
  return `The agent ${first} after ${duration(grace)}. Until then, they can be restored.${lost}`;
}

/** @param {Preview["already_deleted"][number]} deleted @param {boolean} purge */
function alreadyText({ pending, purge_at }, purge) {
  if (!pending) return "erased already, so only what is left of it is purged";
  if (purge) return "pending already; the rest of its grace period is waived";
  return ["pending already, and keeps its grace period", purge_at && [", until ", time(purge_at)]];
}

/** Whom a look-up has found. @param {Order} order @param {Preview} preview */
const matches = (order, { ids, not_found }) => [
  order.by &&
    banner(
      "info",
      `Found by ${order.by}`,
      [...new Set(ids)].map((id, i) => [i > 0 && ", ", entityLink(subjectOf(order, id))]),
    ),
  not_found.length > 0 && banner("warn", "Not found, and passed over", not_found.join(", ")),
];

/** @param {Preview["targets"][number]} target */
const targetText = ({ name, deletes_files }) =>
  `${name}: ${deletes_files ? "the rows' files are deleted at the purge" : "is notified"}`;

/** @param {Preview} preview @param {Order} order @param {number} grace */
const remarks = (
  { warnings, hides, hiding, archives, services, targets, redacted_columns, already_deleted },
  order,
  grace,
) => [
  already_deleted.length > 0 &&
    banner(
      "warn",
      "Deleted before",
      list(already_deleted.map((each) => [entityLink(each), ": ", alreadyText(each, order.purge)])),
    ),
  redacted_columns.length > 0 &&
    banner("info", "Its own row stays", "The purge overwrites ", codes(redacted_columns), "."),
  services.length > 0 &&
    banner(
      "info",
      `It also goes from ${services.join(", ")}`,
      "Their rows are not counted here. They may refuse, and may pass it on to further services.",
    ),
  targets.length > 0 && banner("info", "Targets", list(targets.map(targetText))),
  archives.length > 0 && banner("info", "Archives", list(archives.map(prose))),
  warnings.map((each) => banner("warn", prose(each))),
  grace > 0 && !hides && hiding && banner("warn", "Nothing hides these rows", prose(hiding)),
];

/** @param {Order} order @param {Preview} preview @param {string} reason */
async function record(order, { version, entities, ids, already_deleted }, reason) {
  const { requested, warnings } = await post("deletions", { ...order, version, reason });
  const first = queryOf(subjectOf(order, ids[0]));
  location.assign(entities === 1 ? address("entity", first) : address("deletions"));
  const waived = order.purge ? already_deleted.filter(({ pending }) => pending).length : 0;
  const unchanged = entities - requested - waived;
  const parts = [
    requested > 0 && `${counted(requested, "deletion is", "deletions are")} recorded.`,
    waived > 0 && `${counted(waived, "grace period is", "grace periods are")} waived.`,
    unchanged > 0 && `${counted(unchanged, "was", "were")} deleted already.`,
  ];
  return { text: parts.filter(Boolean).join(" "), warnings };
}

/** @param {Caller} caller @param {Order} order @returns {Promise<Child>} */
async function previewOf(caller, order) {
  /** @type {Preview} */
  const preview = { ids: order.ids, not_found: [], ...(await post("deletions/preview", order)) };
  const grace = order.purge ? 0 : preview.grace_seconds;
  const pending = preview.already_deleted.filter((each) => each.pending).length;
  if (!order.purge && pending === preview.entities)
    return [remarks(preview, order, 0), empty("Erasing it again would change nothing.")];
  const effect = effectOf(preview, grace);
  const button = actionButton(
    caller,
    {
      verb: "Erase",
      question: questionOf(order, preview),
      effect: () => [effect, pauseNote()],
      isFinal: true,
      run: ({ reason }) => record(order, preview, reason),
    },
    "danger",
  );
  return [
    matches(order, preview),
    counts(preview.tables),
    remarks(preview, order, grace),
    faint(effect),
    row(button),
  ];
}

/** @type {Page} */
export async function erase(query, caller) {
  const top = heading("Erase", "See all that would go, and then ask for it");
  const owned = caller.entities.filter((each) => each.owned).map(({ name }) => name);
  if (owned.length === 0) return [top, empty("This service owns no entity.")];
  const lines = h("textarea", { name: "lines", rows: 4, required: true, spellcheck: "false" });
  lines.value = query.id ?? "";
  const result = h("div", { class: "stack", "aria-live": "polite" });
  let edition = 0;
  const reset = (text = "A preview only reads.") => {
    fill(result, empty(text));
    return ++edition;
  };
  /** @param {Query} values */
  const submit = async (values) => {
    const asked = reset("Counting…");
    const shown = await previewOf(caller, orderOf(values)).catch(failure);
    if (asked === edition) fill(result, shown);
  };
  const fields = form(
    submit,
    "stack",
    choice("Entity", "entity", owned, query.entity),
    textField("Tenant, if it has one", "tenant", { value: query.tenant }),
    h("label", {}, "IDs or values, one on each line", lines),
    textField("Their column, if they are values", "by", { placeholder: "email" }),
    checkbox(OPTIONS["--purge"], "purge", "purge" in query),
    checkbox(OPTIONS["--missing-ok"], "missing_ok"),
    row(h("button", { class: "primary" }, "Preview")),
  );
  fields.addEventListener("input", () => reset());
  reset();
  return [
    top,
    h(
      "div",
      { class: "halves" },
      card("What to erase", null, fields),
      card("What would change", faint("in this service"), result),
    ),
  ];
}
