import { actionButton } from "./action.js";
import { get, post } from "./api.js";
import { h } from "./dom.js";
import { counted, time } from "./format.js";
import { badge, banner, card, empty, facts, faint, heading, row, table } from "./parts.js";

/** @param {Caller} caller @param {Task} task */
function decisions(caller, { id, action, rows, link, status }) {
  const ids = [id];
  return row(
    status === "waiting" &&
      actionButton(
        caller,
        {
          verb: "Approve",
          question: `Approve task ${id}?`,
          effect:
            `The agent checks each row again, and then applies "${action}" to up to ` +
            `${counted(rows, "row")} of ${link}, and to all that goes with them. This cannot be undone.`,
          isFinal: true,
          run: (reason) =>
            post("orphans/approve", { ids, reason }).then(() => `Task ${id} is approved.`),
        },
        "primary",
      ),
    status !== "rejected" &&
      actionButton(caller, {
        verb: "Reject",
        question: `Reject task ${id}?`,
        effect: "Its rows stay. Scans still count them, and do not propose them again.",
        run: (reason) =>
          post("orphans/reject", { ids, reason }).then(() => `Task ${id} is rejected.`),
      }),
  );
}

/** @param {Caller} caller @param {Task} task */
const taskCard = (caller, task) =>
  card(
    `Task ${task.id}: ${task.action} ${counted(task.rows, "row")}`,
    badge(task.status),
    facts({
      Link: h("code", {}, task.link),
      "Parents gone": task.parents,
      "Such as": task.samples.map(({ key, rows }) =>
        h("div", {}, h("code", {}, key), faint(` ${counted(rows, "row")}`)),
      ),
      Proposed: time(task.created_at),
    }),
    task.note && banner("warn", task.note),
    decisions(caller, task),
  );

/** @param {Scan} scan */
const scanRow = ({ link, finished_at, fault, found, observed, cleared, cleaned }) => [
  h("code", {}, link),
  fault ? [badge("failed"), " ", fault] : time(finished_at),
  ...[found, observed, cleared, cleaned].map((number) => (fault ? "–" : number)),
];

/** @type {Page} */
export async function orphans(_query, caller) {
  /** @type {{tasks: Task[], links: Scan[]}} */
  const { tasks, links } = await get("orphans");
  return [
    heading("Orphans", "Rows whose parent has gone. None is touched until a person approves"),
    tasks.length > 0
      ? h(
          "div",
          { class: "halves" },
          tasks.map((task) => taskCard(caller, task)),
        )
      : card("Tasks", null, empty("No task waits for a decision.")),
    card(
      "The last scan of each link",
      null,
      table(
        ["Link", "Ended", "#Found", "#Observed", "#Cleared", "#Cleaned"],
        links.map(scanRow),
        "No scan has ended yet.",
      ),
    ),
  ];
}
