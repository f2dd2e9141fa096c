import { prose } from "./advice.js";
import { get } from "./api.js";
import { lineChart } from "./chart.js";
import { h } from "./dom.js";
import { count, counted, duration, time } from "./format.js";
import {
  address,
  badge,
  banner,
  card,
  faint,
  heading,
  linkButton,
  linkIfEntity,
  list,
  nameOf,
  row,
  table,
} from "./parts.js";
import { pauseButton } from "./pause.js";

/** The page that shows the cause of each signal. @type {Record<string, string>} */
const SIGNAL_PAGES = {
  tombstone_backlog: address("deletions", { status: "pending" }),
  tombstones_overdue: address("deletions"),
  dead_letters: address("dead-letters"),
  drift: address("drift"),
  orphans_found: address("orphans"),
  policy_overdue_seconds: address("retention"),
  policy_last_success_age_seconds: address("retention"),
};

/** The same for the alerts that are not a signal's, by how they start. */
const ALERT_PAGES = {
  "deletions that are not purged": address("deletions"),
  "purges that have started": address("deletions", { status: "confirmed" }),
  "restores that": address("deletions", { status: "restoring" }),
  "more deletions came": address("deletions", { status: "pending" }),
  "service ": address("deletions", { status: "pending" }),
};

/** @param {string | undefined} href @param {Child} text */
const linkIfAny = (href, text) => (href ? h("a", { href }, text) : text);

/** @param {string} alert @param {Signal[]} signals */
function alertItem(alert, signals) {
  const signal = signals.find(({ title, note }) => alert.startsWith(title) || alert === note);
  const other = Object.entries(ALERT_PAGES).find(([start]) => alert.startsWith(start));
  const sentence = alert[0].toUpperCase() + alert.slice(1);
  return linkIfAny(signal ? SIGNAL_PAGES[signal.name] : other?.[1], prose(sentence));
}

/** @param {Signal} signal @param {Samples} samples @param {number} hours */
function signalCard(signal, samples, hours) {
  const show = signal.name.endsWith("_seconds") ? duration : count;
  const end = Date.parse(samples.now) / 1000;
  const span = hours * 3600;
  const points = [
    ...(samples.series[signal.name + (signal.policy ? `/${signal.policy}` : "")] ?? []),
  ];
  if (signal.value !== null) points.push([end, signal.value]);
  const period = { end, span, step: samples.step_seconds, since: `${duration(span)} ago` };
  const state = signal.value === null ? "unknown" : signal.alert ? "alert" : "ok";
  const remarks = [signal.limit !== null && `limit ${show(signal.limit)}`, signal.note];
  const title = signal.policy ? [signal.title, ": ", h("code", {}, signal.policy)] : signal.title;
  const shown = card(
    linkIfAny(SIGNAL_PAGES[signal.name], title),
    badge(state),
    row(
      h("span", { class: "figure" }, signal.value === null ? "–" : show(signal.value)),
      faint(prose(remarks.filter(Boolean).join(" · "))),
    ),
    lineChart(points, period, signal.limit, show),
  );
  shown.className = `card signal ${signal.alert ? "bad" : ""}`;
  return shown;
}

/** @param {Status} status */
function verdict({ alerts, agent, signals }) {
  const unknown = signals.filter(({ value }) => value === null);
  const troubles = [
    !agent && banner("warn", "No agent is active", "Deletions wait until one takes the lease."),
    alerts.length > 0 &&
      banner(
        "bad",
        counted(alerts.length, "alert"),
        list(alerts.map((each) => alertItem(each, signals))),
      ),
    unknown.length > 0 &&
      banner(
        "warn",
        `${counted(unknown.length, "signal")} cannot be read`,
        list(
          unknown.map(({ name, title, note }) =>
            linkIfAny(SIGNAL_PAGES[name], `${title}: ${note}`),
          ),
        ),
      ),
  ].filter(Boolean);
  return troubles.length > 0 ? troubles : banner("good", "No signal is above its limit");
}

/** @param {Status} status */
function figures({ deletions, requests, holds, unsent }) {
  /** @param {string} name @param {number} number @param {string} [href] */
  const figure = (name, number, href) =>
    h("div", {}, h("dt", {}, linkIfAny(href, name)), h("dd", {}, linkIfAny(href, count(number))));
  /** @param {string} name @param {string} status */
  const withStatus = (name, status) =>
    figure(name, deletions[status] ?? 0, address("deletions", { status }));
  return h(
    "dl",
    { class: "card figures" },
    requests.new > 0 && figure("Unread requests", requests.new),
    withStatus("Pending", "pending"),
    withStatus("Blocked", "blocked"),
    withStatus("Purging", "confirmed"),
    withStatus("Purged", "purged"),
    withStatus("Restored", "restored"),
    figure("On hold", holds, address("holds")),
    figure("In the outbox", unsent),
  );
}

/** @param {Status} status */
const rejectedCard = ({ rejected, requests }) =>
  rejected.length > 0 &&
  card(
    "Requests that were set aside",
    faint(`nothing was deleted for these; the latest of ${count(requests.rejected)}`),
    table(
      ["Request", "Entity", "Cause"],
      rejected.map((each) => [`${each.id}`, nameOf(each), prose(each.error)]),
    ),
  );

/** @type {Page} */
export async function overview(query, caller) {
  const hours = query.hours === "168" ? 168 : 24;
  /** @type {[Status, Samples]} */
  const [status, samples] = await Promise.all([
    get("status"),
    get("history", { hours: `${hours}` }),
  ]);
  const services = Object.entries(status.services);
  return [
    heading(
      "Overview",
      status.agent && `The active agent is ${status.agent}`,
      hours === 24
        ? linkButton("Show a week", "overview", { hours: "168" })
        : linkButton("Show a day", "overview", {}),
      !status.paused && pauseButton(caller),
    ),
    verdict(status),
    figures(status),
    rejectedCard(status),
    h(
      "div",
      { class: "grid" },
      status.signals.map((each) => signalCard(each, samples, hours)),
    ),
    card(
      "Unfinished deletions",
      faint("the earliest due first"),
      table(
        ["Entity", "Status", "Since", "Waiting for"],
        status.unfinished.map(({ deletion, waiting }) => [
          linkIfEntity(caller, deletion),
          badge(deletion.status),
          time(waiting.since),
          prose(waiting.for),
        ]),
        "There are none.",
      ),
    ),
    services.length > 0 &&
      card(
        "Other services",
        null,
        table(
          ["Service", "Refers to", "Silent since", "#Unanswered"],
          services.map(([name, peer]) => [
            name,
            peer.entity_types.join(", "),
            time(peer.since),
            peer.unanswered,
          ]),
        ),
      ),
  ];
}
