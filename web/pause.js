// The pause, which every page shows.

import { actionButton } from "./action.js";
import { get, post } from "./api.js";
import { h } from "./dom.js";
import { time } from "./format.js";
import { banner } from "./parts.js";

let wasPaused = false;

/** Says, for an action that the agent carries out, that it will have to wait. */
export const pauseNote = () =>
  wasPaused &&
  banner("warn", "Sexton is paused", "The agent does nothing about this until it is resumed.");

// A pause only protects, so it is never refused: a second one adds its reason to the first.
/** @param {Caller} caller */
export const pauseButton = (caller) =>
  actionButton(caller, {
    verb: "Pause",
    question: "Pause every run and agent?",
    effect: () => "Each stops after its current batch.",
    run: async ({ reason }) => {
      const { changed } = await post("pause", { reason });
      const recorded = reason ? " Your reason is recorded too." : "";
      return { text: changed ? "Paused." : `Sexton was paused already.${recorded}` };
    },
  });

/** @param {Caller} caller @param {Pause} pause */
const resumeButton = (caller, { version }) =>
  actionButton(caller, {
    verb: "Resume",
    question: "Resume deleting?",
    effect: () => "All that is due is deleted from now on.",
    run: ({ reason }) => post("resume", { reason, version }).then(() => ({ text: "Resumed." })),
  });

/** @param {Caller} caller @returns {Promise<Child>} */
export async function pauseBanner(caller) {
  /** @type {Pause} */
  const pause = await get("pause");
  wasPaused = pause.paused;
  return (
    pause.paused &&
    h(
      "div",
      { class: "banner warn with-tool" },
      h(
        "div",
        {},
        h("strong", {}, `Paused by ${pause.paused_by} since `, time(pause.paused_at), " UTC"),
        h("div", {}, pause.reason || "No reason was given."),
        "Nothing is deleted until Sexton is resumed.",
      ),
      resumeButton(caller, pause),
    )
  );
}
