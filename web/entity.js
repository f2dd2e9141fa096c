// One entity: its deletion across services, its receipt, and what can still be done about it.

import { actionButton } from "./action.js";
import { get, post } from "./api.js";
import { h } from "./dom.js";
import { time } from "./format.js";
import {
  badge,
  banner,
  card,
  counts,
  empty,
  entityLink,
  facts,
  failure,
  faint,
  heading,
  inTenant,
  linkButton,
  ofTenant,
  row,
  toneOf,
} from "./parts.js";

/** @param {Step[]} steps @param {Wait | null} wait */
function timeline(steps, wait) {
  const items = steps.map(({ at, service, step, detail }) =>
    h(
      "li",
      { class: `${toneOf(step)} ${step === "waiting" ? "ahead" : ""}` },
      row(h("strong", {}, service), badge(step), time(at)),
      faint(detail),
    ),
  );
  if (wait) items.push(h("li", { class: "plain ahead" }, faint(`Waiting for ${wait.for}`)));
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

/** @param {Receipt} receipt */
const receiptBody = ({ tables, verified, verified_at, archives, kept, not_checked }) => [
  counts(tables),
  archives.map((each) => banner("warn", "It may still be in an archive", each)),
  kept.map((each) => banner("warn", "Kept", each)),
  not_checked.map((each) => banner("warn", "Not checked", each)),
  verified &&
    banner(
      "good",
      kept.length > 0 ? "Nothing else is left" : "Nothing is left",
      "Checked along the config's links at ",
      time(verified_at),
      " UTC.",
    ),
];

/** @param {Caller} caller @param {Standing} standing @param {boolean} isOwn */
function tools(
  caller,
  { entity_type: entity, entity_id: id, tenant_id, state, held, has_row, deletion },
  isOwn,
) {
  const name = `${entity} ${id}${ofTenant(tenant_id)}`;
  const kind = { entity, ...inTenant(tenant_id) };
  const isPending = state === "pending" || state === "blocked";
  const isOwned = caller.entities.some((each) => each.name === entity && each.owned);
  return [
    (held || has_row || isPending) &&
      actionButton(caller, {
        verb: held ? "Release hold" : "Place hold",
        question: held ? `Release the hold on ${name}?` : `Hold ${name}?`,
        effect: held
          ? "Any deletion that waits for it goes on."
          : "Neither it nor what would go with it can be deleted.",
        isFinal: held,
        run: (reason) =>
          post(held ? "holds/release" : "holds", { ...kind, id, reason }).then(() =>
            held ? "The hold is released." : "The hold is placed.",
          ),
      }),
    has_row && isOwned && !isPending && linkButton("Erase…", "erase", { ...kind, id }),
    isPending &&
      isOwned &&
      (isOwn || !deletion) &&
      actionButton(
        caller,
        {
          verb: "Restore",
          question: `Restore ${name}?`,
          effect: "What this deletion has hidden is shown again, in every service.",
          run: (reason) =>
            post("deletions/restore", { ...kind, ids: [id], reason }).then(({ complete }) =>
              complete ? `Restored ${name}.` : "The agent will finish the restore.",
            ),
        },
        "primary",
      ),
  ];
}

/** @type {Page} */
export async function entityPage(query, caller) {
  const subject = {
    entity: query.get("entity") ?? "",
    id: query.get("id") ?? "",
    ...inTenant(query.get("tenant")),
  };
  /** @type {[Standing, {steps: Step[]}]} */
  const [standing, { steps }] = await Promise.all([
    get("entity", subject),
    get("entity/timeline", subject),
  ]);
  const { entity_type, entity_id, state, deletion, waiting } = standing;
  const isOwn = deletion?.entity_type === entity_type && deletion.entity_id === entity_id;
  const receipt =
    state === "purged" &&
    !waiting &&
    (await get("entity/receipt", subject).then(receiptBody, failure));
  return [
    heading(
      [`${entity_type} `, h("bdi", {}, entity_id), ofTenant(standing.tenant_id)],
      row(badge(state), standing.held && badge("held")),
      tools(caller, standing, isOwn),
    ),
    h(
      "div",
      { class: "halves" },
      card(
        "Timeline",
        faint("UTC"),
        deletion || waiting
          ? timeline(steps, state === "blocked" ? null : waiting)
          : empty(
              standing.has_row
                ? "It has not been deleted."
                : "It has no row, and has not been deleted.",
            ),
      ),
      deletion && card("Deletion", null, details(deletion, isOwn)),
    ),
    receipt && card("Receipt", null, receipt),
  ];
}
