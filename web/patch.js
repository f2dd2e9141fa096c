// Brings a page up to date in place, so that scroll, focus, selections and typed text stay.
// The elements on the page take over the listeners of the new ones, so a listener must reach
// elements through its event. What is inside an <output> is left alone.

import { copyListeners, nodes } from "./dom.js";

/** Nodes with equal keys stand for the same thing. @param {Node} node */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const names = ["data-key", "name", "class"].map((name) => node.getAttribute(name));
  return `${node.nodeName} ${names.find(Boolean)}`;
}

/** @param {Node} shown @param {Node} fresh */
function update(shown, fresh) {
  if (!(shown instanceof Element && fresh instanceof Element)) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of shown.getAttributeNames())
    if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  copyListeners(fresh, shown);
  if (!(shown instanceof HTMLOutputElement)) patch(shown, [...fresh.childNodes]);
}

/** @param {Element} parent @param {Child[]} children */
export function patch(parent, ...children) {
  /** @type {Map<string, ChildNode[]>} */
  const unused = new Map();
  for (const node of parent.childNodes)
    unused.set(keyOf(node), [...(unused.get(keyOf(node)) ?? []), node]);
  const wanted = nodes(children).map((child) => {
    const fresh = typeof child === "string" ? new Text(child) : child;
    const shown = unused.get(keyOf(fresh))?.shift();
    if (shown) update(shown, fresh);
    return shown ?? fresh;
  });
  // A node loses the focus when it is moved, so those that stay are not touched.
  for (const node of [...unused.values()].flat()) node.remove();
  wanted.forEach((node, i) => {
    if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
  });
}
