import { prose } from "./advice.js";
import { get } from "./api.js";
import { barChart } from "./chart.js";
import { h } from "./dom.js";
import { changes, count, counted, duration, sum, time } from "./format.js";
import { badge, banner, card, codes, empty, faint, heading, list, table } from "./parts.js";

const RUNS_LISTED = 6;

/** @param {Tables} tables */
const rowsOf = (tables) => Object.values(tables).reduce((all, each) => all + sum(each), 0);

/** @param {Policy} policy */
function rule({ times, redacted_columns: redacted, where, keep_newest: newest, ...policy }) {
  const limits = [
    policy.older_than_seconds !== null && [" older than ", duration(policy.older_than_seconds)],
    policy.before && [" from before ", time(policy.before)],
  ];
  return h(
    "p",
    {},
    redacted.length > 0 ? ["Redacts ", codes(redacted), " in rows of "] : "Deletes rows of ",
    codes([policy.table]),
    limits,
    [times.length > 1 ? " by the earliest of " : " by ", codes(times)],
    where && [" where ", codes([where])],
    newest !== null && `, all but the newest ${count(newest)}`,
  );
}

/** @param {Policy} policy @param {Status} status */
function causesOfDelay({ runs }, { paused, agent }) {
  const causes = [
    ...(paused ? ["Sexton is paused"] : []),
    ...(agent ? [] : ["No agent is active"]),
    ...(runs[0]?.notes ?? []),
  ];
  return causes.length > 0
    ? causes
    : ["No run has reached these rows; a throttle may be the cause"];
}

/**
 * The policy as it stands now, which an old run that was complete says nothing about.
 * @param {Policy} policy @param {Status} status @returns {[string, Child]} a badge, and its cause
 */
function health(policy, status) {
  const signals = status.signals.filter((each) => each.policy === policy.name);
  /** @param {Signal} signal */
  const reading = ({ title, value, note }) =>
    `${title}: ${value === null ? note : duration(value)}`;
  const fault = policy.fault || policy.runs[0]?.fault;
  if (fault) return ["failed", banner("bad", "It cannot run", prose(fault))];
  const late = signals.filter(({ alert }) => alert).map(reading);
  if (late.length > 0)
    return ["late", banner("bad", late.join("; "), list(causesOfDelay(policy, status).map(prose)))];
  const notes = policy.runs[0]?.notes ?? [];
  const readings = [
    notes.length > 0 && banner("warn", "In its last run", list(notes.map(prose))),
    faint(signals.map(reading).join(" · ")),
  ];
  if (policy.every_seconds === null) return ["not run by the agent", readings];
  if (policy.runs[0]?.blocked > 0) return ["blocked", readings];
  return [signals.some(({ value }) => value === null) ? "unknown" : "ok", readings];
}

/** @param {Run} run @param {boolean} isWell */
function ending({ fault, complete, blocked }, isWell) {
  if (fault) return badge("failed");
  if (!complete) return badge("unfinished");
  return blocked > 0 ? badge("blocked") : badge("complete", isWell ? "good" : "plain");
}

/** @param {Policy} policy @param {Status} status */
function policyCard(policy, status) {
  const { name, runs, every_seconds: every } = policy;
  const [state, cause] = health(policy, status);
  const bars = runs
    .map(({ tables, began_at }) => ({
      value: rowsOf(tables),
      title: `${began_at}: ${counted(rowsOf(tables), "row")}`,
    }))
    .reverse();
  return card(
    name,
    h("div", {}, every !== null && faint(`every ${duration(every)} `), badge(state)),
    rule(policy),
    cause,
    runs.length > 1 && barChart(bars, `Rows changed in the last ${counted(runs.length, "run")}`),
    table(
      ["Began", "Ending", "Changed", "Notes", "#Took"],
      runs
        .slice(0, RUNS_LISTED)
        .map((run) => [
          time(run.began_at),
          ending(run, state === "ok"),
          changes(run.tables) || faint("no rows"),
          [run.fault, ...run.notes].filter(Boolean).map((each) => h("div", {}, prose(each))),
          duration(run.seconds),
        ]),
      "The agent has not run it.",
    ),
  );
}

/** @type {Page} */
export async function retention() {
  /** @type {[{policies: Policy[]}, Status]} */
  const [{ policies }, status] = await Promise.all([get("retention"), get("status")]);
  return [
    heading("Retention", "Each policy, and the agent's latest runs of it"),
    policies.length > 0
      ? policies.map((each) => policyCard(each, status))
      : empty("The config has no policy."),
  ];
}
