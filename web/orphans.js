import { actionButton, announce, noteChange, writeButton } from "./action.js";
import { OPTIONS, prose } from "./advice.js";
import { get, post } from "./api.js";
import { h } from "./dom.js";
import { checkbox } from "./fields.js";
import { changes, counted, time } from "./format.js";
import { badge, banner, card, empty, facts, faint, heading, row, table } from "./parts.js";
import { pauseNote } from "./pause.js";

const CLOSED_TASKS_LISTED = 20;

/** @param {Caller} caller @param {Task} task */
const approveButton = (caller, { id, action, rows, link, status, version }) =>
  actionButton(
    caller,
    {
      verb: "Approve",
      question: `Approve task ${id}${status === "rejected" ? ", which was rejected" : ""}?`,
      effect: () => [
        `The agent checks each row again, and then applies "${action}" to up to ` +
          `${counted(rows, "row")} of ${link}, and to all that goes with them. This cannot be undone.`,
        pauseNote(),
        checkbox(OPTIONS["--force"], "force"),
      ],
      isFinal: true,
      run: async ({ reason, force }) => {
        await post("orphans/approve", { ids: [id], version, reason, force: Boolean(force) });
        return { text: `Task ${id} is approved.` };
      },
    },
    status === "waiting" ? "primary" : "",
  );

/** @param {Caller} caller @param {Task} task */
const rejectButton = (caller, { id, version }) =>
  actionButton(caller, {
    verb: "Reject",
    question: `Reject task ${id}?`,
    effect: () =>
      "Its rows stay. Scans still count them, and do not propose them again. You can approve it later.",
    run: async ({ reason }) => {
      await post("orphans/reject", { ids: [id], version, reason });
      return { text: `Task ${id} is rejected.` };
    },
  });

/** @param {Task} task */
const decidedBy = ({ operator_id, reason }) => [operator_id, reason].filter(Boolean).join(": ");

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
      "Decided by": decidedBy(task),
      "So far": changes(task.tables),
    }),
    task.note && banner("warn", prose(task.note)),
    row(
      task.status !== "approved" && approveButton(caller, task),
      task.status !== "rejected" && rejectButton(caller, task),
    ),
  );

/** @param {Task[]} tasks */
const closedTasksCard = (tasks) =>
  card(
    "Closed tasks",
    faint("the latest first"),
    table(
      ["Task", "Link", "Status", "Closed", "Decided by", "Result"],
      tasks
        .sort((a, b) => b.changed_at.localeCompare(a.changed_at))
        .slice(0, CLOSED_TASKS_LISTED)
        .map((task) => [
          `${task.id}`,
          h("code", {}, task.link),
          badge(task.status),
          time(task.changed_at),
          decidedBy(task),
          changes(task.tables) || task.note || "No row was changed",
        ]),
    ),
  );

const orderScan = () =>
  post("orphans/scan", {})
    .then(
      () => announce("The scan is ordered. The agent keeps to orphans.window, if that is set."),
      (error) => announce(`No scan was ordered: ${error.message}`),
    )
    .finally(noteChange);

/** @param {Scan} scan */
function ending({ finished_at, fault, unanswered, caution }) {
  if (fault) return [badge("failed"), " ", prose(fault)];
  const silence = `The owner gave no answer for ${counted(unanswered, "row")}`;
  const doubt = unanswered > 0 ? silence : caution;
  return [time(finished_at), doubt && banner("warn", doubt)];
}

/** @param {Scan} scan */
const scanRow = (scan) => [
  h("code", {}, scan.link),
  ending(scan),
  ...[scan.found, scan.observed, scan.cleared, scan.cleaned_since].map((number) =>
    scan.fault ? "–" : number,
  ),
];

/** @type {Page} */
export async function orphans(_query, caller) {
  /** @type {{tasks: Task[], links: Scan[], scanning: boolean}} */
  const { tasks, links, scanning } = await get("orphans", { tasks: "all" });
  const closed = tasks.filter(({ status }) => status === "done" || status === "cleared");
  const open = tasks.filter((task) => !closed.includes(task));
  return [
    heading(
      "Orphans",
      "Rows whose parent has gone. None is touched until a person approves",
      scanning && badge("scanning"),
      writeButton(caller, "Scan now", orderScan),
    ),
    open.length > 0
      ? h(
          "div",
          { class: "halves" },
          open.map((task) => taskCard(caller, task)),
        )
      : card("Tasks", null, empty("No task waits for a decision.")),
    closed.length > 0 && closedTasksCard(closed),
    card(
      "The last scan of each link",
      null,
      table(
        ["Link", "Ended", "#Found", "#Observed", "#Cleared", "#Cleaned since"],
        links.map(scanRow),
        "No scan has ended yet.",
      ),
    ),
  ];
}
