// The fields of a turn or a model, each with its meaning if it has one.
import { $, data, element, prose } from "./dom.js";

const fieldsOf = ({ facts: [, record, budget] }) => [...record, ...budget];

function field(name, value, was) {
  const term = element("dt", {}, element("code", {}, name), " ");
  if (was !== undefined && was !== value) term.append(`${was} → `);
  term.append(element("b", {}, value));
  const meaning = element("dd", {}, ...prose(data.meanings[name.split(" ")[0]] ?? ""));
  return element("div", { className: was === value ? "" : "changed" }, term, meaning);
}

// Returns how many changed.
export function showFields(now, before) {
  const was = new Map(fieldsOf(before));
  const fields = fieldsOf(now).map(([name, value]) => field(name, value, was.get(name)));
  const changed = fields.filter((each) => each.className);
  $("fields").replaceChildren(...changed, ...fields.filter((each) => !each.className));
  $("fields").parentElement.scrollTo(0, 0);
  return changed.length;
}
