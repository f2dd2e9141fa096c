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

/** @param {Caller} caller @param {Standing} standing */
export const placeHoldButton = (caller, standing) =>
  actionButton(caller, {
    verb: "Place hold",
    question: `Hold ${nameOf(standing)}?`,
    effect: () =>
      "Neither it nor what would go with it can be deleted until this hold is released.",
    reasonLabel: "Case",
    run: async ({ reason }) => {
      const request = { ...queryOf(standing), version: standing.version, reason };
      const { others } = await post("holds", request);
      return { text: `The hold is placed. ${others > 0 ? othersText(others) : ""}` };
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
      const request = { ...queryOf(standing), hold: hold.hold_id, reason };
      const { others } = await post("holds/release", {
        ...request,
        version: standing.holds_version,
      });
      return { text: `The hold is released. ${others > 0 ? othersText(others) : ""}` };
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
  /** @type {{holds: (Hold & {confirmed_by: string[], waiting_for: string[]})[]}} */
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
