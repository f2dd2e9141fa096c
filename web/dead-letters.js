import { actionButton } from "./action.js";
import { Failure, get, post } from "./api.js";
import { h } from "./dom.js";
import { time } from "./format.js";
import { card, empty, faint, heading, linkButton, row } from "./parts.js";

/** @param {object} request */
async function replay(request) {
  try {
    await post("dead-letters/replay", request);
    return { text: "Replayed." };
  } catch (error) {
    /** @type {{cause: string}[] | undefined} */
    const stillDead = error instanceof Failure ? error.body.still_dead : undefined;
    if (!stillDead) throw error;
    return { text: "It still cannot be used", warnings: stillDead.map(({ cause }) => cause) };
  }
}

/** @param {Caller} caller @param {DeadLetter} letter */
const letterCard = (caller, { id, place, cause, created_at, payload, version }) =>
  card(
    `Dead letter ${id}: ${cause}`,
    faint(time(created_at)),
    faint("From ", h("code", {}, place)),
    payload && h("pre", { tabindex: 0 }, payload),
    row(
      actionButton(caller, {
        verb: "Replay",
        question: `Replay dead letter ${id}?`,
        effect: () =>
          "If it can be used under today's config, it is acted on, even if it is a deletion.",
        run: ({ reason }) => replay({ ids: [id], version, reason }),
      }),
      actionButton(caller, {
        verb: "Discard",
        question: `Discard dead letter ${id}?`,
        effect: () => "What it asks for will never be done.",
        isFinal: true,
        run: async ({ reason }) => {
          await post("dead-letters/discard", { ids: [id], version, reason });
          return { text: "Discarded." };
        },
      }),
    ),
  );

/** @type {Page} */
export async function deadLetters(query, caller) {
  /** @type {{dead_letters: DeadLetter[], complete: boolean}} */
  const { dead_letters: letters, complete } = await get("dead-letters", {
    after: query.after ?? "0",
  });
  return [
    heading(
      "Dead letters",
      "Events from the stream that could not be used",
      query.after && linkButton("Earliest", "dead-letters", {}),
      !complete && linkButton("Later", "dead-letters", { after: `${letters.at(-1)?.id}` }),
    ),
    letters.length > 0
      ? letters.map((each) => letterCard(caller, each))
      : empty(query.after ? "There are no later ones." : "There are no dead letters."),
  ];
}
