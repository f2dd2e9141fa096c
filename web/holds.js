// Legal holds: the list of all, and those of one entity.

import { actionButton } from "./action.js";
import { get, post } from "./api.js";
import { counted, time } from "./format.js";
import { card, entityLink, faint, heading, nameOf, queryOf, table } from "./parts.js";

/** @param {Hold} hold */
const caseOf = ({ reason }) => reason || faint("none given");

/** @param {Hold} hold */
const originOf = ({ origin, root }) => origin && (root ? `${origin}, for ${root}` : origin);

/** @param {number} others */
const othersText = (others) =>
  `${counted(others, "other hold stands", "other holds stand")} on it.`;

/** @param {string} verb @param {{hold: SharedHold, others: number}} answer */
function resultOf(verb, { hold: { waiting_for: services }, others }) {
  const sentences = [
    `The hold is ${verb}.`,
    others > 0 && othersText(others),
    services.length > 0 && `It has yet to be confirmed by ${services.join(", ")}.`,
  ];
  return { text: sentences.filter(Boolean).join(" ") };
}

/** @param {Caller} caller @param {Standing} standing @param {boolean} isOwned */
export const placeHoldButton = (caller, standing, isOwned) =>
  actionButton(caller, {
    verb: "Place hold",
    question: `Hold ${nameOf(standing)}?`,
    effect: () =>
      isOwned
        ? "Neither it nor what would go with it can be deleted until this hold is released."
        : `Its rows in ${caller.service} cannot be deleted until this hold is released. ` +
          "To protect it everywhere, place the hold in the service that owns it.",
    reasonLabel: "Case",
    run: async ({ reason }) => {
      const request = { ...queryOf(standing), version: standing.version, reason };
      return resultOf("placed", await post("holds", request));
    },
  });

/** @param {Caller} caller @param {Standing} standing @param {Hold} hold */
const releaseButton = (caller, standing, hold) =>
  actionButton(caller, {
    verb: "Release",
    question: `Release the hold of ${hold.operator_id} on ${nameOf(standing)}?`,
    effect: () => [
      faint("Case: ", caseOf(hold)),
      standing.holds.length > 1
        ? `It stays protected: ${othersText(standing.holds.length - 1)}`
        : "This is its last hold, so any deletion that waits for it goes on.",
    ],
    isFinal: true,
    run: async ({ reason }) => {
      const version = standing.holds_version;
      const request = { ...queryOf(standing), hold: hold.hold_id, version, reason };
      return resultOf("released", await post("holds/release", request));
    },
  });

/** @param {Caller} caller @param {Standing} standing */
export const holdsCard = (caller, standing) =>
  standing.holds.length > 0 &&
  card(
    "Legal holds",
    null,
    table(
      ["Case", "By", "Since", "From", ""],
      standing.holds.map((hold) => [
        caseOf(hold),
        hold.operator_id,
        time(hold.created_at),
        originOf(hold),
        hold.origin ? faint(`Release it in ${hold.origin}`) : releaseButton(caller, standing, hold),
      ]),
    ),
  );

/** @type {Page} */
export async function holds() {
  /** @type {{holds: SharedHold[]}} */
  const { holds: all } = await get("holds");
  return [
    heading("Holds", "An entity stays protected until the last of its holds is released"),
    card(
      "Legal holds",
      faint("place and release them on the entity's page"),
      table(
        ["Entity", "Case", "By", "Since", "From", "Confirmed by", "Waiting for"],
        all.map((hold) => [
          entityLink(hold),
          caseOf(hold),
          hold.operator_id,
          time(hold.created_at),
          originOf(hold),
          hold.confirmed_by.join(", "),
          hold.waiting_for.join(", "),
        ]),
        "There are none.",
      ),
    ),
  ];
}
