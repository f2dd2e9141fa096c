// Makes elements. A string always becomes text, never markup.

/** @typedef {Record<string, string | number | boolean | undefined | EventListener>} Attributes */

// Control characters, and marks that would let one ID pass for another by reordering text.
const UNSEEN = /(?![\t\n])[\p{Cc}\p{Bidi_Control}]/gu;

/** @param {string} text */
export const printable = (text) =>
  text.replace(UNSEEN, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** @param {Child} child @returns {(Node | string)[]} */
export function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === null || child === undefined || child === false) return [];
  return [child instanceof Node ? child : printable(String(child))];
}

/** @param {Element} element @param {Child[]} children */
export const fill = (element, ...children) => element.replaceChildren(...nodes(children));

/** @type {WeakMap<Element, Record<string, EventListener>>} */
const listeners = new WeakMap();

/** @param {Event} event */
const dispatch = (event) =>
  event.currentTarget instanceof Element &&
  listeners.get(event.currentTarget)?.[event.type]?.(event);

/** @param {Element} element @param {Record<string, EventListener>} byType */
function listen(element, byType) {
  listeners.set(element, byType);
  for (const type of Object.keys(byType)) element.addEventListener(type, dispatch);
}

/** @param {Element} from @param {Element} to */
export const copyListeners = (from, to) => listen(to, listeners.get(from) ?? {});

/**
 * @template {Element} T
 * @param {T} element @param {Attributes} attributes @param {Child[]} children
 */
function make(element, attributes, children) {
  /** @type {Record<string, EventListener>} */
  const byType = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") byType[name.replace(/^on/, "")] = value;
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  listen(element, byType);
  fill(element, children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
export const h = (tag, attributes = {}, ...children) =>
  make(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) =>
  make(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * `submit` gets the named fields that are not empty, and the form that is on the page.
 * @param {(values: Query, shown: HTMLFormElement) => void} submit
 * @param {string} layout @param {Child[]} children
 */
export function form(submit, layout, ...children) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const shown = /** @type {HTMLFormElement} */ (event.currentTarget);
    const filled = [...new FormData(shown)].filter(([, value]) => value !== "");
    submit(Object.fromEntries(filled.map(([name, value]) => [name, String(value)])), shown);
  };
  return h("form", { class: layout, onsubmit }, children);
}
