// Signs in, and shows the page that the address names: #entity?entity=user&id=42.

import { toast } from "./action.js";
import { forgetToken, get, hasToken, keepToken } from "./api.js";
import { audit } from "./audit.js";
import { deadLetters } from "./dead-letters.js";
import { deletions } from "./deletions.js";
import { fill, form, h, svg } from "./dom.js";
import { drift } from "./drift.js";
import { entity } from "./entity.js";
import { erase } from "./erase.js";
import { graph } from "./graph.js";
import { holds } from "./holds.js";
import { orphans } from "./orphans.js";
import { overview } from "./overview.js";
import { card, failure, faint } from "./parts.js";
import { retention } from "./retention.js";
import { close, focusHeading, main, open } from "./view.js";

/** @type {Route[]} */
const PAGES = [
  { name: "overview", title: "Overview", show: overview, icon: "M2 12h4l3-8 6 16 3-8h4" },
  {
    name: "deletions",
    title: "Deletions",
    show: deletions,
    icon: "M6 21V9a6 6 0 0 1 12 0v12M3 21h18M10 11h4",
  },
  {
    name: "erase",
    title: "Erase",
    show: erase,
    icon: "M21 20H8l-5-5L14 4l7 7-9 9M8 10l7 7",
    isStill: true,
  },
  { name: "entity", title: "Entity", show: entity, under: "deletions" },
  { name: "holds", title: "Holds", show: holds, icon: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4" },
  {
    name: "retention",
    title: "Retention",
    show: retention,
    icon: "M12 3a9 9 0 1 0 .01 0M12 7v5l3 3",
  },
  {
    name: "orphans",
    title: "Orphans",
    show: orphans,
    icon: "M9 7H7a5 5 0 0 0 0 10h2M15 7h2a5 5 0 0 1 0 10h-2M13 4l-2 16",
  },
  {
    name: "dead-letters",
    title: "Dead letters",
    show: deadLetters,
    icon: "M3 5h18v14H3zM3 7l9 6 9-6",
  },
  { name: "drift", title: "Drift", show: drift, icon: "M3 9h18M3 15h18M16 4L8 20" },
  {
    name: "graph",
    title: "Graph",
    show: graph,
    icon: "M2 9h6v6H2zM16 3h6v6h-6zM16 15h6v6h-6zM8 12h4M16 6h-4v12h4",
    isStill: true,
  },
  { name: "audit", title: "Audit log", show: audit, icon: "M5 3h14v18H5zM9 8h6M9 12h6M9 16h3" },
];

const links = PAGES.filter(({ under }) => !under).map(({ name, title, icon }) =>
  h(
    "a",
    { href: `#${name}` },
    svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: icon })),
    title,
  ),
);

/** @type {Caller | null} */
let caller = null;

function navigate() {
  if (!caller) return;
  const [, name, query] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  const route = PAGES.find((each) => each.name === name) ?? PAGES[0];
  document.title = `${route.title} · ${caller.service} · Sexton`;
  for (const link of links)
    link.ariaCurrent = link.hash === `#${route.under ?? route.name}` ? "page" : null;
  open(route, Object.fromEntries(new URLSearchParams(query)), caller);
}

/** @param {unknown} error */
function signIn(error = null) {
  caller = null;
  close();
  forgetToken();
  const token = h("input", { type: "password", required: true, autocomplete: "off" });
  const submit = () => {
    keepToken(token.value.trim());
    start();
  };
  fill(
    document.body,
    h(
      "main",
      { class: "gate" },
      h(
        "div",
        { class: "row" },
        h("img", { src: "icon.svg", alt: "", width: 36 }),
        h("h1", {}, "Sexton"),
      ),
      card(
        "Sign in",
        null,
        form(
          submit,
          "stack",
          h("label", {}, "Token", token),
          error !== null && failure(error),
          h("button", { class: "primary" }, "Sign in"),
          faint("One of http.tokens in the config. It is kept until this tab is closed."),
        ),
      ),
    ),
  );
  token.focus();
}

/** @param {Caller} who */
const sidebar = ({ service, operator, access }) =>
  h(
    "div",
    { class: "side" },
    h(
      "div",
      { class: "brand" },
      h("img", { src: "icon.svg", alt: "", width: 34 }),
      h("div", {}, h("strong", {}, "Sexton"), service),
    ),
    h("nav", { "aria-label": "Pages" }, links),
    h(
      "footer",
      {},
      h("strong", {}, operator),
      access === "read" && " (read-only)",
      h("button", { onclick: () => signIn() }, "Sign out"),
    ),
  );

async function start() {
  // A fragment never reaches a server, and this one does not stay in the address bar.
  const given = /^#token=(.+)/.exec(location.hash);
  if (given) {
    keepToken(decodeURIComponent(given[1]));
    history.replaceState(null, "", "#overview");
  }
  if (!hasToken()) return signIn();
  try {
    /** @type {Caller} */
    const who = await get("caller");
    caller = who;
    fill(
      document.body,
      h("button", { class: "skip", onclick: focusHeading }, "Skip to the page"),
      sidebar(who),
      main,
      toast,
    );
  } catch (error) {
    return signIn(error);
  }
  navigate();
}

addEventListener("hashchange", () => {
  scrollTo(0, 0);
  if (location.hash.startsWith("#token=")) start();
  else navigate();
});
addEventListener("unauthorized", (event) => signIn(/** @type {CustomEvent} */ (event).detail));
start();
