import { actionButton } from "./action.js";
import { send } from "./api.js";
import { download } from "./download.js";
import { nameOf, queryOf } from "./parts.js";

/** What to know before the zip is handed on. @param {ExportRemarks} remarks */
const warningsOf = ({ services, targets, warnings }) => [
  ...Object.entries(services).map(
    ([name, entities]) => `Service ${name} has data too: export the ${entities.join(", ")} there.`,
  ),
  ...targets.map((name) => `Target ${name} may have copies or files, which are not in the zip.`),
  ...warnings,
];

/** @param {Caller} caller @param {Subject} subject */
export const exportButton = (caller, subject) =>
  actionButton(caller, {
    verb: "Export",
    question: `Export ${nameOf(subject)}?`,
    effect: () =>
      "Saves a zip of its own rows in this service, as JSON and CSV. " +
      "It is personal data, so the export is audited.",
    run: async ({ reason }) => {
      const answer = await send("export", { ...queryOf(subject), format: "zip", reason });
      download(`export ${nameOf(subject)}.zip`, await answer.blob());
      const remarks = answer.headers.get("Sexton-Export");
      const warnings = remarks ? warningsOf(JSON.parse(remarks)) : [];
      return { text: `Exported ${nameOf(subject)}.`, warnings };
    },
  });
