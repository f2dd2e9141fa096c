// Buttons that change something. Each asks first, and takes a reason for the audit log. Its action
// is fixed when the dialog opens, so it carries the version of what was on the page then.

import { prose } from "./advice.js";
import { Failure } from "./api.js";
import { fill, form, h } from "./dom.js";
import { banner, failure, list, row } from "./parts.js";

export const toast = h("div", { class: "toast", role: "status" });
let toastTimer = 0;

/** @param {string} text */
export function announce(text) {
  fill(toast, text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(toast), 8000);
}

/** Has the page read again. */
export const noteChange = () => dispatchEvent(new Event("changed"));

/**
 * @typedef {object} Result
 * @property {string} text what has happened
 * @property {string[]} [warnings] these keep the dialog open until they are read
 *
 * @typedef {object} Action
 * @property {string} verb
 * @property {string} question
 * @property {() => Child} effect what it will do, with any checkboxes for `run`
 * @property {boolean} [isFinal] it cannot be undone, and so needs a reason
 * @property {string} [reasonLabel] asks for a reason that is needed in any case
 * @property {(values: Query) => Promise<Result>} run gets `reason` and the checkboxes
 */

/** @param {unknown} error */
const explain = (error) => [
  failure(error),
  error instanceof Failure &&
    [0, 503].includes(error.status) &&
    h("p", {}, "It may have been done all the same. Look at the page before you try again."),
];

/**
 * A request cannot be called back, so nothing closes the dialog until it is answered.
 * @template T @param {HTMLFieldSetElement} controls @param {() => Promise<T>} request
 */
async function whileLocked(controls, request) {
  /** @param {KeyboardEvent} event */
  const ignoreEscape = (event) => event.key === "Escape" && event.preventDefault();
  controls.disabled = true;
  addEventListener("keydown", ignoreEscape);
  try {
    return await request();
  } finally {
    removeEventListener("keydown", ignoreEscape);
    controls.disabled = false;
    noteChange();
  }
}

/** @param {Action} action */
function ask({ verb, question, effect, isFinal, reasonLabel, run }) {
  const needed = Boolean(isFinal || reasonLabel) && { required: true, pattern: ".*\\S.*" };
  const reason = h("input", { name: "reason", maxlength: 500, autofocus: true, ...needed });
  const outcome = h("div", { class: "stack" });
  const agree = h("button", { class: isFinal ? "danger" : "primary" }, verb);
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const controls = h(
    "fieldset",
    { class: "stack" },
    h("div", { class: "stack", onchange: () => (agree.disabled = false) }, effect()),
    h("label", {}, reasonLabel ?? "Reason, for the audit log", reason),
    outcome,
    row(cancel, agree),
  );
  /** @param {Result} result */
  const finish = ({ text, warnings = [] }) => {
    if (warnings.length === 0) {
      dialog.close();
      return announce(text);
    }
    fill(controls, banner("warn", text, list(warnings.map(prose))), row(cancel));
    fill(cancel, "Close");
    cancel.focus();
  };
  /** @param {unknown} error */
  const fail = (error) => {
    fill(outcome, explain(error));
    // The same request would be refused again.
    agree.disabled = error instanceof Failure && error.status === 409;
    fill(cancel, "Close");
    (agree.disabled ? cancel : reason).focus();
  };
  /** @param {Query} values */
  const submit = (values) => {
    fill(outcome, h("p", { role: "status" }, "Working…"));
    whileLocked(controls, () => run(values)).then(finish, fail);
  };
  const dialog = h(
    "dialog",
    {
      "aria-labelledby": "question",
      oncancel: (event) => controls.disabled && event.preventDefault(),
      onclick: ({ target }) => target instanceof HTMLAnchorElement && dialog.close(),
      onclose: () => dialog.remove(),
    },
    form(submit, "stack", h("h2", { id: "question" }, question), controls),
  );
  document.body.append(dialog);
  dialog.showModal();
}

/** @param {Caller} caller @param {string} text @param {() => void} onclick */
export function writeButton(caller, text, onclick, look = "") {
  const disabled = caller.access !== "write";
  const title = disabled && "This token may only read";
  return h("button", { class: look, "data-key": text, disabled, title, onclick }, text);
}

/** @param {Caller} caller @param {Action} action */
export const actionButton = (caller, action, look = "") =>
  writeButton(caller, action.verb, () => ask(action), look);
