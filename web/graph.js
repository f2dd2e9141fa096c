import { get } from "./api.js";
import { h, svg } from "./dom.js";
import { counted } from "./format.js";
import { badge, banner, card, empty, heading, row, table } from "./parts.js";
import { place } from "./placement.js";

/** @typedef {{name: string, about: string, kind: string}} Box */
/** @typedef {{from: string, to: string, action: string}} Arrow */
/** @typedef {{x: number, y: number}} Point */

const BOX = { width: 190, height: 48, letters: 21 };
const PITCH = { x: 300, y: 62 };
const MARGIN = 24;

/** @type {Record<string, string>} */
const TONES = { delete: "plain", restrict: "bad", keep: "good", event: "info" };

/** @param {string} action */
const toneOf = (action) => TONES[action] ?? "warn";

/** Tables, other services' entities and the services that subscribe to ours. @param {Graph} graph */
function picture({ service, tables, links, lineage }) {
  /** @type {Map<string, Box>} */
  const boxes = new Map();
  /** @type {Arrow[]} */
  const arrows = [];
  for (const [name, { rows, exact, entity }] of Object.entries(tables)) {
    const size = rows === null ? "not counted" : `${exact ? "" : "about "}${counted(rows, "row")}`;
    boxes.set(`table ${name}`, {
      name,
      about: entity ? `${entity} · ${size}` : size,
      kind: entity ? "entity" : "",
    });
  }
  for (const { from, to, entity, on_delete: action } of links) {
    const owners = (entity && lineage[entity]?.owners.join(", ")) || "another service";
    if (entity)
      boxes.set(`entity ${entity}`, {
        name: entity,
        about: `entity of ${owners}`,
        kind: "service",
      });
    arrows.push({ from: entity ? `entity ${entity}` : `table ${to}`, to: `table ${from}`, action });
  }
  for (const [name, { entity }] of Object.entries(tables)) {
    for (const other of Object.keys((entity && lineage[entity]?.subscribers) || {})) {
      if (other === service) continue;
      boxes.set(`service ${other}`, { name: other, about: "service", kind: "service" });
      arrows.push({ from: `table ${name}`, to: `service ${other}`, action: "event" });
    }
  }
  return { boxes, arrows };
}

/**
 * Arrows that end at one box are spread along its side, by `share`.
 * @param {Arrow} arrow @param {Point} from @param {Point} to @param {number} share
 */
function drawArrow(arrow, from, to, share) {
  const [x1, y1] = [from.x + BOX.width, from.y + BOX.height / 2];
  const [x2, y2] = [to.x - 7, to.y + BOX.height * share];
  const bend = Math.max((x2 - x1) / 2, 50);
  const isLoop = arrow.from === arrow.to;
  const d = isLoop
    ? `M${x1} ${y1 - 15}c38 -6 38 36 7 30`
    : `M${x1} ${y1}C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2}`;
  const head = isLoop ? `M${x1 + 7} ${y1 + 12}l-6 3l6 3z` : `M${x2} ${y2 - 3}l6 3l-6 3z`;
  const label = isLoop ? { x: x1 + 30, y: y1 + 4 } : { x: x2 - 4, y: y2 - 5, "text-anchor": "end" };
  return svg(
    "g",
    { class: `arrow ${toneOf(arrow.action)}` },
    svg("path", { d }),
    svg("path", { class: "head", d: head }),
    arrow.action !== "delete" && svg("text", label, arrow.action),
  );
}

/** @param {Box} box @param {Point} at */
function drawBox({ name, about, kind }, { x, y }) {
  /** @param {string} text @param {number} most */
  const cut = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
  return svg(
    "g",
    { class: kind, tabindex: 0, role: "img", transform: `translate(${x} ${y})` },
    svg("title", {}, `${name}: ${about}`),
    svg("rect", { width: BOX.width, height: BOX.height, rx: 8 }),
    svg("text", { x: 13, y: 21 }, cut(name, BOX.letters)),
    svg("text", { x: 13, y: 37, class: "faint" }, cut(about, BOX.letters + 7)),
  );
}

/** All that a deletion of `start` reaches. @param {string} start @param {Arrow[]} arrows */
function reach(start, arrows) {
  const deleted = new Set([start]);
  for (const node of deleted) {
    for (const { from, to, action } of arrows)
      if (from === node && action === "delete") deleted.add(to);
  }
  return arrows.filter(({ from }) => deleted.has(from));
}

/** @param {Map<string, Box>} boxes @param {Arrow[]} arrows */
function drawing(boxes, arrows) {
  const places = place([...boxes.keys()], arrows);
  /** @param {string} id */
  const at = (id) => {
    const { column = 0, row: line = 0 } = places.get(id) ?? {};
    return { x: MARGIN + column * PITCH.x, y: MARGIN + line * PITCH.y };
  };
  const lines = arrows.map((arrow) => {
    const peers = arrows
      .filter(({ from, to }) => to === arrow.to && from !== to)
      .sort((a, b) => at(a.from).y - at(b.from).y);
    return drawArrow(
      arrow,
      at(arrow.from),
      at(arrow.to),
      (peers.indexOf(arrow) + 1) / (peers.length + 1),
    );
  });
  const shapes = new Map([...boxes].map(([id, box]) => [id, drawBox(box, at(id))]));
  /** @param {string | null} start */
  const stress = (start) => {
    const lit = start === null ? arrows : reach(start, arrows);
    lines.forEach((line, i) => line.classList.toggle("dim", !lit.includes(arrows[i])));
    for (const [id, shape] of shapes) {
      shape.classList.toggle(
        "dim",
        start !== null && id !== start && !lit.some(({ to }) => to === id),
      );
    }
  };
  for (const [id, shape] of shapes) {
    for (const event of ["focus", "mouseenter"]) shape.addEventListener(event, () => stress(id));
    for (const event of ["blur", "mouseleave"]) shape.addEventListener(event, () => stress(null));
  }
  const corners = [...boxes.keys()].map(at);
  const width = Math.max(...corners.map(({ x }) => x)) + BOX.width + MARGIN * 3;
  const height = Math.max(...corners.map(({ y }) => y)) + BOX.height + MARGIN;
  return h(
    "div",
    { class: "scroll" },
    svg("svg", { class: "graph", width, height }, lines, [...shapes.values()]),
  );
}

/** @type {Page} */
export async function graph() {
  /** @type {Graph} */
  const answer = await get("graph");
  const { boxes, arrows } = picture(answer);
  const actions = [...new Set(arrows.map(({ action }) => action))];
  return [
    heading(
      "Graph",
      "Arrows point the way that a deletion goes. Point at a table, or tab to it, to follow one",
    ),
    answer.warnings.map((each) => banner("warn", each)),
    card(
      "Tables and services",
      row(actions.map((each) => badge(each, toneOf(each)))),
      boxes.size > 0 ? drawing(boxes, arrows) : empty("There are no tables."),
    ),
    card(
      "Links",
      null,
      table(
        ["From", "To", "When", "On delete"],
        answer.links.map((link) => [
          h("code", {}, `${link.from}(${link.columns.join(", ")})`),
          h("code", {}, link.to ?? `entity ${link.entity}`),
          link.when && h("code", {}, link.when),
          badge(link.on_delete, toneOf(link.on_delete)),
        ]),
        "There are none.",
      ),
    ),
  ];
}
