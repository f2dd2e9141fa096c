// Nothing can be erased here that has not been previewed, exactly as it then stands.

import { actionButton } from "./action.js";
import { post } from "./api.js";
import { fill, form, h } from "./dom.js";
import { duration } from "./format.js";
import {
  address,
  banner,
  card,
  counts,
  empty,
  entityChoice,
  failure,
  faint,
  heading,
  inTenant,
  ofTenant,
  row,
} from "./parts.js";

/**
 * @param {Caller} caller
 * @param {{entity: string, tenant?: string, ids: string[], purge: boolean}} order
 */
async function preview(caller, order) {
  /** @type {{tables: Tables, warnings: string[], hides: boolean, hiding: string, at_request: string[]}} */
  const { tables, warnings, hides, hiding, at_request } = await post("deletions/preview", order);
  const { entity, tenant, ids, purge } = order;
  const which = ids.length === 1 ? `${entity} ${ids[0]}` : `these ${ids.length} of ${entity}`;
  const name = which + ofTenant(tenant);
  const grace = purge ? 0 : caller.entities.find((each) => each.name === entity)?.grace_seconds;
  const now = hides ? "hidden now" : "not hidden";
  const lost = at_request.length > 0 ? ` Those of ${at_request.join(", ")} go at once, for good.` : "";
  const effect = grace
    ? `The rows are ${now}, and purged after ${duration(grace)}. Until then, they can be restored.${lost}`
    : "The rows are purged as soon as every service agrees. This cannot be undone.";
  /** @param {string} reason */
  const run = async (reason) => {
    await post("deletions", { ...order, reason });
    const subject = { entity, id: ids[0], ...inTenant(tenant) };
    location.assign(address("deletions", ids.length === 1 ? subject : {}));
    return `The deletion of ${name} is recorded.`;
  };
  return [
    counts(tables),
    warnings.map((each) => banner("warn", each)),
    grace && !hides && hiding ? banner("warn", "Nothing hides these rows", hiding) : null,
    faint(effect),
    row(
      actionButton(
        caller,
        { verb: "Erase", question: `Erase ${name}?`, effect, isFinal: true, run },
        "danger",
      ),
    ),
  ];
}

/** @type {Page} */
export async function erase(query, caller) {
  const top = heading("Erase", "See all that would go, and then ask for it");
  const owned = caller.entities.filter((each) => each.owned).map(({ name }) => name);
  if (owned.length === 0) return [top, empty("This service owns no entity.")];
  const entity = entityChoice(owned);
  entity.value = query.get("entity") ?? owned[0];
  const ids = h("textarea", { rows: 4, required: true, spellcheck: "false" });
  ids.value = query.get("id") ?? "";
  const tenant = h("input", { spellcheck: "false" });
  tenant.value = query.get("tenant") ?? "";
  const purge = h("input", { type: "checkbox" });
  const result = h("div", { class: "stack", "aria-live": "polite" });
  let edition = 0;
  const reset = (text = "A preview only reads.") => {
    fill(result, empty(text));
    return ++edition;
  };
  const submit = async () => {
    const asked = reset("Counting…");
    const order = {
      entity: entity.value,
      ...inTenant(tenant.value),
      ids: ids.value.split("\n").filter(Boolean),
      purge: purge.checked,
    };
    const shown = await preview(caller, order).catch(failure);
    if (asked === edition) fill(result, shown);
  };
  const fields = form(
    submit,
    "stack",
    h("label", {}, "Entity", entity),
    h("label", {}, "Tenant, if it has one", tenant),
    h("label", {}, "IDs, one on each line", ids),
    h("label", { class: "row" }, purge, "Waive the grace period"),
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
