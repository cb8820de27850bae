// The buttons that step, the keys that do the same, and clicks that were not meant.
import { $, all } from "./dom.js";

const KEYS = { ArrowLeft: "back", ArrowRight: "next" };
let destinations = {};

// A button that is truly disabled would drop the focus.
export function offer(links) {
  destinations = links;
  for (const { id } of all("#controls button")) $(id).setAttribute("aria-disabled", !links[id]);
}

export function listen(go) {
  const press = (id) => destinations[id] && go(destinations[id]);
  for (const button of all("#controls button")) button.onclick = () => press(button.id);

  addEventListener("keydown", (event) => {
    const { key, target, repeat, altKey, ctrlKey, metaKey, shiftKey } = event;
    if (key === "Enter" && repeat && target.closest("#moves")) event.preventDefault();
    // A diagram scrolls by them.
    const isInDiagram = target.closest("[data-subject] .scroll");
    const isOthers = altKey || ctrlKey || metaKey || shiftKey || isInDiagram;
    if (KEYS[key] && !isOthers && !$("bench").hidden) {
      event.preventDefault();
      press(KEYS[key]);
    }
  });

  // The second half of a double click lands on whatever the first has put under the pointer.
  const ignoreSecond = (event) => {
    if (event.detail > 1 && event.target.closest("a, summary, #tabs button")) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("click", ignoreSecond, { capture: true });
}
