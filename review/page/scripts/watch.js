// The diagrams beside a run. Unless fitted they keep their size, and scroll to where the run is.
import { $, all, showOnly } from "./dom.js";
import { showFields } from "./fields.js";
import { centre, distance } from "./scrolling.js";

const narrow = matchMedia("(max-width: 60rem)");
const tabs = all("#tabs button");
let watched, pinned;

export function rowsOf(subject, keys) {
  const rows = all("li", document.querySelector(`template[data-subject="${subject}"]`).content);
  return [...new Set(keys)].map((key) => rows.find((row) => row.dataset.key === key));
}

const statesOf = ({ facts: [states] }, machine) => states.filter(([each]) => each === machine);

// Several calls, or parallel states, are active at once. Those that moved come first.
function activeIn(machine) {
  const [now, before] = [statesOf(watched.now, machine), statesOf(watched.before, machine)];
  const moved = now.filter(([, name], at) => before[at]?.[1] !== name);
  return { now, moved };
}

// A stroke around the letters would do, but Firefox paints it over those of a fitted text.
function mark(text) {
  const { x, y, width, height } = text.getBBox();
  const marker = document.createElementNS(text.namespaceURI, "rect");
  const shape = { class: "marker", x: x - 3, y, width: width + 6, height, rx: 4 };
  for (const [name, value] of Object.entries(shape)) marker.setAttribute(name, value);
  text.before(marker);
  text.classList.add("taken");
}

// A row's label is its bold name, and the lines down to the next name.
function linesOf(name) {
  const next = name.nextElementSibling;
  return next?.matches('text:not([font-weight="bold"])') ? [name, ...linesOf(next)] : [name];
}

// Rows with a reason come first. The earliest is the cause, and the others follow from it.
function firedRows() {
  const rows = rowsOf(watched.subject, watched.now.fired);
  return [...new Set([...rows.filter((row) => row.querySelector(".reason")), ...rows])];
}

function lightUp(figure) {
  const { now, moved } = activeIn(figure.dataset.pane);
  const states = [...moved, ...now].flatMap(([, , token]) => all(`.state.${token}`, figure));
  const nearestFirst = (a, b) => (states[0] ? distance(a, states[0]) - distance(b, states[0]) : 0);
  const names = firedRows().flatMap(({ dataset }) =>
    all(`.node${dataset.leaves && `.${dataset.leaves}`} text[font-weight="bold"]`, figure)
      .filter((text) => !text.matches(".state text:first-of-type"))
      .filter((text) => text.textContent.replace(/^([+~]\s)?(↻\s)?/, "") === dataset.name)
      .sort(nearestFirst),
  );
  for (const lit of all(".active, .taken", figure)) lit.classList.remove("active", "taken");
  for (const state of states) state.classList.add("active");
  for (const marker of all(".marker", figure)) marker.remove();
  names.forEach(mark);
  const [row, ...otherRows] = names.map(linesOf);
  centre(figure.lastElementChild, [row, ...states, ...otherRows].filter(Boolean));
}

// A narrow screen has room for one: the machine that gave a reason, or the innermost that moved.
function panesToShow() {
  const offered = tabs.filter((tab) => !tab.hidden).map((tab) => tab.dataset.pane);
  if (offered.includes(pinned)) return [pinned];
  if (!narrow.matches) return offered;
  const reasoned = firedRows().find((row) => row.querySelector(".reason"))?.dataset.machine;
  if (offered.includes(reasoned)) return [reasoned];
  return [offered.findLast((pane) => activeIn(pane).moved.length) ?? offered[0]];
}

export function watch(scene = watched) {
  if (!(watched = scene)) return;
  for (const tab of tabs) {
    const { pane } = tab.dataset;
    const told = pane === "fields"
      ? `${showFields(scene.now, scene.before)} changed`
      : activeIn(pane).now.map(([, name]) => name).join(", ");
    tab.lastElementChild.textContent = told;
    tab.hidden = !told && tab !== tabs[0];
    tab.setAttribute("aria-pressed", pane === pinned);
  }
  $("caption").textContent = scene.now.caption ?? "";
  const panes = panesToShow();
  const isOurs = ({ subject = scene.subject }) => Number(subject) === scene.subject;
  showOnly(all("#panes figure"), ({ dataset }) => panes.includes(dataset.pane) && isOurs(dataset));
  $("panes").dataset.count = panes.length;
  all("#panes figure[data-subject]:not([hidden])").forEach(lightUp);
}

for (const tab of tabs) {
  tab.onclick = () => {
    pinned = pinned === tab.dataset.pane ? undefined : tab.dataset.pane;
    watch();
  };
}
addEventListener("resize", () => watch());

// One choice holds for all diagrams, since a narrow screen changes between them at each step.
for (const button of all(".fit")) {
  const frame = button.nextElementSibling;
  const fits = () => frame.firstElementChild.width.baseVal.value <= frame.clientWidth;
  new ResizeObserver(() => (button.hidden = fits())).observe(frame);
  button.onclick = () => {
    const isFitted = document.body.classList.toggle("fitted");
    for (const each of all(".fit")) each.setAttribute("aria-pressed", isFitted);
    button.scrollIntoView({ block: "nearest" });
    watch();
  };
}
