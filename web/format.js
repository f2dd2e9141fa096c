// Numbers and times, for people. Times are in UTC, as in the logs.

import { h } from "./dom.js";

/** @type {[string, number][]} */
const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
];

/** @param {number} number */
export const count = (number) => number.toLocaleString("en-US");

/** @param {number} number @param {string} thing */
export const counted = (number, thing, things = `${thing}s`) =>
  `${count(number)} ${number === 1 ? thing : things}`;

/** In its two largest units: `3h 20m`. @param {number} seconds */
export function duration(seconds) {
  if (seconds < 60) return `${Number(seconds.toFixed(2))}s`;
  const first = UNITS.findIndex(([, size]) => seconds >= size);
  const [[unit, size], [nextUnit, nextSize]] = UNITS.slice(first);
  const rest = Math.floor((seconds % size) / nextSize);
  return `${Math.floor(seconds / size)}${unit}${rest ? ` ${rest}${nextUnit}` : ""}`;
}

/** @param {string | null} iso */
export const time = (iso) =>
  iso && h("time", { datetime: iso, title: "UTC" }, iso.slice(0, 19).replace("T", " "));

/** @param {Record<string, number>} numbers */
export const sum = (numbers) => Object.values(numbers).reduce((all, each) => all + each, 0);

/** `posts: 3 deleted; tickets: 1 nullified` @param {Tables} tables */
export const changes = (tables) =>
  Object.entries(tables)
    .flatMap(([name, numbers]) =>
      Object.entries(numbers)
        .filter(([, rows]) => rows > 0)
        .map(([kind, rows]) => `${name}: ${count(rows)} ${kind}`),
    )
    .join("; ");
