// A purge's receipt, with all that `sexton receipt` says.

import { noteChange } from "./action.js";
import { prose } from "./advice.js";
import { Failure, get } from "./api.js";
import { h } from "./dom.js";
import { download } from "./download.js";
import { changes, time } from "./format.js";
import { banner, card, failure, list, nameOf, queryOf, row, table } from "./parts.js";

/** A receipt that has found something comes with a refusal. @param {Subject} subject */
const readReceipt = (subject) =>
  get("entity/receipt", queryOf(subject)).catch((error) => {
    if (error instanceof Failure && error.body.verified_at) return error.body;
    throw error;
  });

/** @param {Receipt} receipt */
function verdict({ error, verified, verified_at, archives, kept }) {
  const when = ["Looked at ", time(verified_at), " UTC. It says nothing of backups."];
  if (error) return banner("bad", error.message, h("div", {}, prose(error.hint)), when);
  if (!verified) return banner("warn", "The search was incomplete", when);
  if (archives.length > 0) return banner("warn", "It may still be in an archive", when);
  const left = kept.length > 0 ? "Only what is kept is left" : "Nothing is left";
  return banner("good", `${left} in the places that were searched`, when);
}

/** @param {string} here @param {Receipt} receipt */
function rowsTable(here, { tables, services }) {
  const own = Object.entries(tables).map(([name, each]) => [
    here,
    h("code", {}, name),
    ...[each.deleted, each.nullified, each.redacted, each.kept, each.left],
  ]);
  const others = Object.entries(services).flatMap(([service, { tables: counts }]) =>
    changes(counts) === ""
      ? [[service, "no rows", 0, 0, 0, "", ""]]
      : Object.entries(counts).map(([name, each]) => [
          service,
          h("code", {}, name),
          ...[each.deleted, each.nullified, each.redacted, "", ""],
        ]),
  );
  const titles = ["Service", "Table", "#Deleted", "#Nullified", "#Redacted", "#Kept", "#Left"];
  return table(titles, [...own, ...others], "No rows.");
}

/** @param {Delivered["files"]} files */
const filesText = (files) =>
  files && `${files.deleted} deleted, ${files.not_found} not found, ${files.kept} kept`;

/** @param {Receipt} receipt */
const targetsTable = ({ targets }) =>
  Object.keys(targets).length > 0 &&
  table(
    ["Target", "Files", "#Marked", "#Purged", "#Unread", "#Discarded"],
    Object.entries(targets).map(([name, each]) => [
      name,
      filesText(each.files),
      ...[each.marked, each.purged, each.unread, each.discarded].map((number) => number ?? 0),
    ]),
  );

/** @param {string} title @param {string[]} lines */
const section = (title, lines) =>
  lines.length > 0 && h("div", { "data-key": title }, h("h3", {}, title), list(lines.map(prose)));

/** @param {string} service @param {Receipt} receipt */
function save(service, receipt) {
  const text = JSON.stringify({ service, ...receipt }, null, 2);
  download(`receipt ${nameOf(receipt)}.json`, new Blob([text], { type: "application/json" }));
}

/**
 * A receipt searches every table, so it is made once for each deletion that a visit sees, and again
 * only on request.
 * @param {Caller} caller @param {Standing} standing @param {Memory} memory
 */
export async function receiptCard({ service }, standing, memory) {
  /** @param {string} text @param {() => void} onclick */
  const button = (text, onclick) => h("button", { "data-key": text, onclick }, text);
  const again = button("Search again", () => {
    delete memory.receipt;
    noteChange();
  });
  try {
    if (memory.receipt?.version !== standing.version)
      memory.receipt = { version: standing.version, answer: readReceipt(standing) };
    const receipt = await memory.receipt.answer;
    return card(
      "Receipt",
      row(
        again,
        button("Save", () => save(service, receipt)),
        button("Print", () => print()),
      ),
      verdict(receipt),
      rowsTable(service, receipt),
      targetsTable(receipt),
      section("Not checked", receipt.not_checked),
      section("Kept", receipt.kept),
      section("Archives that may still hold it", receipt.archives),
      section("Searched", receipt.checked.lines),
    );
  } catch (error) {
    return card("Receipt", row(again), failure(error));
  }
}
