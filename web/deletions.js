import { get } from "./api.js";
import { form, h } from "./dom.js";
import { entityPage } from "./entity.js";
import { time } from "./format.js";
import {
  address,
  badge,
  card,
  entityChoice,
  entityLink,
  faint,
  heading,
  inTenant,
  linkButton,
  table,
} from "./parts.js";

/** @param {Caller} caller */
function search(caller) {
  const entity = entityChoice(caller.entities.map(({ name }) => name));
  const id = h("input", { "aria-label": "ID", placeholder: "ID", required: true });
  const tenant = h("input", { "aria-label": "Tenant", placeholder: "Tenant, if any" });
  const subject = () => ({ entity: entity.value, id: id.value, ...inTenant(tenant.value) });
  return form(
    () => location.assign(address("deletions", subject())),
    "row",
    entity,
    id,
    tenant,
    h("button", {}, "Look up"),
  );
}

/** @type {Page} */
export async function deletions(query, caller) {
  if (query.has("entity")) return entityPage(query, caller);
  const before = query.get("before");
  /** @type {[{deletions: Deletion[], next: number | null}, {holds: Hold[]}]} */
  const [page, { holds }] = await Promise.all([
    get("deletions", before ? { before } : {}),
    get("holds"),
  ]);
  return [
    heading(
      "Deletions",
      "The latest first, until their tombstones expire",
      caller.entities.length > 0 && search(caller),
    ),
    holds.length > 0 &&
      card(
        "Legal holds",
        null,
        table(
          ["Entity", "Since", "By", "Reason", "From", "Waiting for"],
          holds.map((each) => [
            entityLink(each),
            time(each.created_at),
            each.operator_id,
            each.reason,
            each.origin ?? "",
            each.waiting_for.join(", "),
          ]),
        ),
      ),
    card(
      "Tombstones",
      page.next !== null && linkButton("Earlier", "deletions", { before: `${page.next}` }),
      table(
        ["Entity", "Status", "Deleted", "By", "Reason"],
        page.deletions.map((each) => [
          entityLink(each),
          badge(each.status),
          time(each.deleted_at),
          each.operator_id || faint(each.source),
          each.reason,
        ]),
        "Nothing has been deleted.",
      ),
    ),
  ];
}
