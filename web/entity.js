// One entity: its deletion across services, its receipt, and what can still be done about it.

import { actionButton } from "./action.js";
import { prose } from "./advice.js";
import { get, post } from "./api.js";
import { h } from "./dom.js";
import { exportButton } from "./export.js";
import { pick } from "./fields.js";
import { time } from "./format.js";
import { holdsCard, placeHoldButton } from "./holds.js";
import {
  address,
  badge,
  banner,
  card,
  empty,
  entityLink,
  facts,
  faint,
  heading,
  linkButton,
  nameOf,
  ofTenant,
  queryOf,
  row,
  table,
  toneOf,
} from "./parts.js";
import { receiptCard } from "./receipt.js";

/** @param {Step[]} steps @param {Wait | null} wait */
function timeline(steps, wait) {
  const items = steps.map(({ at, service, step, detail }) =>
    h(
      "li",
      { class: `${toneOf(step)} ${step === "waiting" ? "ahead" : ""}` },
      row(h("strong", {}, service), badge(step), time(at)),
      faint(step === "requested" ? detail : prose(detail)),
    ),
  );
  if (wait) items.push(h("li", { class: "plain ahead" }, faint("Waiting for ", prose(wait.for))));
  return h("ol", { class: "timeline" }, items);
}

/** @param {Deletion} deletion @param {boolean} isOwn */
const details = (deletion, isOwn) =>
  facts({
    "Goes with": !isOwn && entityLink(deletion),
    By: deletion.operator_id,
    Reason: deletion.reason,
    Source: deletion.origin || deletion.source,
    Deleted: time(deletion.deleted_at),
    "Grace ends": time(deletion.purge_at),
    Request: h("code", {}, deletion.request_id),
    Event: h("code", {}, deletion.delete_event_id),
  });

/** @param {Standing} standing */
const isPending = ({ state }) => state === "pending" || state === "blocked";

/** @param {Subject} subject @param {Subject} other */
const isSame = (subject, other) =>
  subject.entity_type === other.entity_type && subject.entity_id === other.entity_id;

/** @param {Standing} standing */
const stillDeletedWith = ({ goes_with }) =>
  goes_with.map((cause) => `It stays deleted with ${nameOf(cause)}, until that is restored too.`);

/** @param {Caller} caller @param {Standing} standing */
const restoreButton = (caller, standing) =>
  actionButton(
    caller,
    {
      verb: "Restore",
      question: `Restore ${nameOf(standing)}?`,
      effect: () =>
        standing.goes_with.length > 0
          ? `This undoes only its own deletion. ${stillDeletedWith(standing).join(" ")}`
          : "What this deletion has hidden is shown again, in every service.",
      run: async ({ reason }) => {
        const { id, ...kind } = queryOf(standing);
        const request = { ...kind, ids: [id], version: standing.version, reason };
        /** @type {{warnings: string[]}} */
        const { warnings } = await post("deletions/restore", request);
        /** @type {Standing} */
        const now = await get("entity", queryOf(standing));
        if (!isPending(now)) return { text: `Restored ${nameOf(standing)}.`, warnings };
        if (now.goes_with.length === 0) return { text: "The restore is not finished.", warnings };
        return {
          text: `Its own deletion is undone, but ${nameOf(standing)} is not back.`,
          warnings,
        };
      },
    },
    "primary",
  );

/** @param {Caller} caller @param {Standing} standing @param {boolean} isOwned */
function tools(caller, standing, isOwned) {
  const { state, has_row, deletion } = standing;
  const mayHaveRows = has_row || isPending(standing) || (!isOwned && state !== "purged");
  const isUndoable = isOwned && isPending(standing) && (!deletion || isSame(deletion, standing));
  const canBeErased = isOwned && has_row && (state === "active" || state === "restored");
  return [
    mayHaveRows && [exportButton(caller, standing), placeHoldButton(caller, standing, isOwned)],
    canBeErased && linkButton("Erase…", "erase", queryOf(standing)),
    isOwned &&
      state === "purged" &&
      linkButton("Erase again…", "erase", { ...queryOf(standing), purge: "on" }),
    isUndoable && [
      linkButton("Purge now…", "erase", { ...queryOf(standing), purge: "on" }),
      restoreButton(caller, standing),
    ],
  ];
}

/** @param {Standing} standing @param {boolean} isOwned */
function stateBadge({ state, has_row }, isOwned) {
  if (state !== "active" || has_row) return badge(state);
  return badge(isOwned ? "not found" : "not deleted here");
}

/** @param {Standing} standing */
const warnings = ({ state, waiting, hidden, hiding }) => [
  state === "blocked" && waiting && banner("bad", "Its purge is blocked", prose(waiting.for)),
  hidden === false && banner("warn", "The application can still see it", prose(hiding)),
];

/** @param {Standing} standing @param {Deletion[]} deletions @param {Deletion | null} shown */
const deletionsCard = (standing, deletions, shown) =>
  deletions.some((each) => each.delete_event_id !== shown?.delete_event_id) &&
  card(
    "All its deletions",
    null,
    table(
      ["Deleted", "Status", "By", "Reason"],
      deletions.map(({ delete_event_id: event, ...each }) => [
        event === shown?.delete_event_id
          ? h("strong", {}, time(each.deleted_at))
          : h(
              "a",
              { href: address("entity", { ...queryOf(standing), event }) },
              time(each.deleted_at),
            ),
        badge(each.status),
        each.operator_id || faint(each.source),
        each.reason,
      ]),
    ),
  );

/** @param {Standing} standing @param {boolean} isOwned */
function neverDeleted({ has_row }, isOwned) {
  if (has_row) return "It has not been deleted.";
  return isOwned
    ? "No row has this ID, and no deletion of it is recorded."
    : "Another service owns it, and no deletion of it has arrived here.";
}

/** @type {Page} */
export async function entity(query, caller, memory) {
  const subject = pick(query, ["entity", "id", "tenant"]);
  /** @type {[Standing, {steps: Step[], deletions: Deletion[]}]} */
  const [standing, { steps, deletions }] = await Promise.all([
    get("entity", subject),
    get("entity/timeline", { ...subject, ...pick(query, ["event"]) }),
  ]);
  const { entity_type, entity_id, state, waiting } = standing;
  const isOwned = caller.entities.some((each) => each.name === entity_type && each.owned);
  const shown = deletions.find((each) => each.delete_event_id === query.event) ?? standing.deletion;
  const isCurrent = shown?.delete_event_id === standing.deletion?.delete_event_id;
  const wait = isCurrent && state !== "blocked" ? waiting : null;
  return [
    heading(
      [`${entity_type} `, h("bdi", {}, entity_id), ofTenant(standing.tenant_id)],
      row(stateBadge(standing, isOwned), standing.held && badge("held")),
      linkButton("Audit log", "audit", queryOf(standing)),
      isCurrent && tools(caller, standing, isOwned),
    ),
    isCurrent
      ? warnings(standing)
      : banner(
          "info",
          "This is not the deletion that decides its state",
          "See ",
          entityLink(standing),
          " as it is now.",
        ),
    holdsCard(caller, standing),
    h(
      "div",
      { class: "halves" },
      card(
        "Timeline",
        faint("UTC"),
        shown || wait ? timeline(steps, wait) : empty(neverDeleted(standing, isOwned)),
      ),
      shown && card("Deletion", null, details(shown, isSame(shown, standing))),
    ),
    isCurrent && state === "purged" && !waiting && (await receiptCard(caller, standing, memory)),
    deletionsCard(standing, deletions, shown),
  ];
}
