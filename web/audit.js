import { get } from "./api.js";
import { FILTERS, filterForm, pager, pick, textField } from "./fields.js";
import { changes, counted, time } from "./format.js";
import { badge, card, faint, heading, linkIfEntity, table } from "./parts.js";

const PAGE = 50;

/** The detail of a purge is its counts, as JSON. @param {AuditEntry} entry */
function detailOf({ action, detail }) {
  try {
    return (action === "purged" && changes(JSON.parse(detail))) || detail;
  } catch {
    return detail;
  }
}

/** @type {Page} */
export async function audit(query, caller) {
  const filter = pick(query, [...FILTERS, "action"]);
  const range = pick(query, ["before", "after"]);
  // One more than a page says whether the log goes on in that direction.
  /** @type {{last: number, entries: AuditEntry[]}} */
  const { last, entries } = await get("audit", { ...filter, ...range, limit: `${PAGE + 1}` });
  const hasMore = entries.length > PAGE;
  const shown = (range.after ? entries.slice(0, PAGE) : entries.slice(-PAGE)).reverse();
  const earliest = range.after || hasMore ? shown.at(-1) : null;
  const latest = (range.after ? hasMore : range.before) ? shown.at(0) : null;
  return [
    heading("Audit log", `Who deleted what, why and when: ${counted(last, "entry", "entries")}`),
    card(
      "Entries",
      pager("audit", filter, earliest?.id ?? null, latest?.id ?? null),
      filterForm("audit", query, caller, textField("Action", "action", { value: query.action })),
      table(
        ["Entry", "Time", "Action", "Entity", "By", "Reason", "Detail"],
        shown.map((each) => [
          `${each.id}`,
          time(each.created_at),
          badge(each.action),
          linkIfEntity(caller, each),
          each.operator_id,
          each.reason,
          each.detail && faint(detailOf(each)),
        ]),
        "No entry matches.",
      ),
    ),
  ];
}
