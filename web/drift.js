import { prose } from "./advice.js";
import { get } from "./api.js";
import { banner, card, heading, list, table } from "./parts.js";

/** @type {Page} */
export async function drift() {
  /** @type {Drift} */
  const { differences, stopped, guards_off, mends_itself, advice } = await get("drift");
  const top = [
    heading("Drift", "How what is installed differs from the config and the schema"),
    guards_off &&
      banner("bad", "The guards are off", prose("Late writes pass until `sexton guards on`.")),
  ];
  if (differences.length === 0) return [top, !guards_off && banner("good", "Nothing has drifted")];
  return [
    top,
    mends_itself
      ? banner(
          "warn",
          "The schema has changed",
          "An agent that is not paused mends this, or ",
          prose(advice),
          ".",
        )
      : banner("bad", "This needs a person", "On the agent's machine, ", prose(advice), "."),
    card("Differences", null, list(differences.map(prose))),
    card(
      "Entities that are not purged meanwhile",
      null,
      table(
        ["Entity", "Cause"],
        Object.entries(stopped).map(([entity, cause]) => [entity, prose(cause)]),
        "No entity is named as stopped.",
      ),
    ),
  ];
}
