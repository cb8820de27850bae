// Draws the conversation: the server's HTML for what it has stored, and then the outbox.

import { approvalOf } from "./actions.js";
import { $, element, parse, patchChildren } from "./dom.js";

const NEAR_THE_END_PX = 24;
const ROUNDING_PX = 2;
const UNSAVED = "This browser could not save it, so keep this tab open.";

let drawn = new Map(); // by id: a message and its node
let shown; // the conversation
let path;

// A reader who is at the end stays there, also when a phone's keyboard takes half the screen.
const scroller = $("scroller");
let isAtEnd = true;
let knownTop = 0;
scroller.onscroll = noteScroll;
new ResizeObserver(() => isAtEnd && scrollToEnd()).observe(scroller);

const below = (box) => box.scrollHeight - box.scrollTop - box.clientHeight;

// The least move up counts, or a growing reply would undo a slow scroll as it begins.
function noteScroll() {
  const top = scroller.scrollTop;
  if (top !== knownTop) isAtEnd = below(scroller) < (top < knownTop ? ROUNDING_PX : NEAR_THE_END_PX);
  knownTop = top;
}

export function isScrolledUp() {
  noteScroll(); // its event comes only with the next frame
  return !isAtEnd;
}

export function scrollToEnd() {
  scroller.scrollTop = scroller.scrollHeight;
  [knownTop, isAtEnd] = [scroller.scrollTop, true];
}

// Where the messages stand, from the first that the reader sees.
function places() {
  const isPassed = (node) => node.offsetTop + node.offsetHeight <= scroller.offsetTop + scroller.scrollTop;
  return [...$("messages").children].filter((node) => !isPassed(node)).map((node) => [node, node.offsetTop]);
}

function keepPlace(before) {
  const [node, top] = before.find(([node]) => node.isConnected) ?? [];
  if (node && node.offsetTop !== top) scroller.scrollTop = knownTop + node.offsetTop - top;
  knownTop = scroller.scrollTop;
  isAtEnd = below(scroller) < ROUNDING_PX; // the chat may have shrunk
}

export function drawLog(conversation, outbox) {
  const { messages, pending, current, isLoaded, trouble } = conversation;
  const before = conversation === shown && isScrolledUp() && places();
  shown = conversation;
  drawMessages(messages);
  patchChildren($("outbox"), pending.map((entry) => drawEntry(entry, outbox)));
  disableWhatIsAsked(pending.filter(({ refusal }) => !refusal));
  scroller.classList.toggle("stale", Boolean(trouble));
  $("earlier").hidden = !conversation.mayHaveEarlier;
  $("hint").hidden = !isLoaded || messages.length + pending.length > 0;
  if (before) keepPlace(before);
  else scrollToEnd();
  if (path !== current?.path) {
    const follows = below($("path")) < NEAR_THE_END_PX;
    patchChildren($("path"), parse((path = current?.path) ?? "").children);
    if (follows) $("path").scrollTop = $("path").scrollHeight;
  }
}

function drawMessages(messages) {
  const before = drawn;
  drawn = new Map(messages.map((message) => [message.id, { message, node: nodeOf(message, before) }]));
  for (const [id, { node }] of before) if (!drawn.has(id)) node.remove();
  let next = $("messages").firstChild;
  for (const { node } of drawn.values()) {
    if (node === next) next = node.nextSibling;
    else $("messages").insertBefore(node, next);
  }
}

function nodeOf(message, before) {
  const { message: old, node = element("div", {}) } = before.get(message.id) ?? {};
  if (old?.html !== message.html) patchChildren(node, parse(message.html).children);
  return node;
}

function disableWhatIsAsked(entries) {
  const asked = entries.flatMap((entry) => (entry.kind === "decision" ? approvalOf(entry).id : entry.about));
  const isStopping = entries.some(({ kind }) => kind === "stop");
  const isTooLateToRetry = entries.some(({ kind, isSent }) => kind === "retry" || (kind === "message" && isSent));
  for (const button of $("messages").querySelectorAll("[data-action]")) {
    const { action, target } = button.dataset;
    button.disabled = action === "retry" ? isTooLateToRetry : asked.includes(target) || isStopping;
  }
}

function drawEntry(entry, outbox) {
  const { id, kind, refusal, isSent } = entry;
  const isMessage = kind === "message";
  const trouble = !isSent && outbox.troubleOf(entry.chat);
  const button = (action, label) => element("button", { "data-action": action, "data-target": id }, label);
  const [tone, state] = refusal ? ["bad", `Not sent. ${refusal}`]
    : trouble ? ["warning", `Not sent yet. ${trouble} It will be sent as soon as it can.`]
    : ["quiet", isSent ? "Sent." : "Sending…"];
  const unsaved = (refusal || trouble) && outbox.couldNotSave(entry) && element("b", {}, ` ${UNSAVED}`);
  const note = element("p", { class: `delivery ${tone}` }, nameOf(entry), state, unsaved);
  const choices = element(
    "p",
    { class: "buttons" },
    refusal && isMessage && button("resend", "Send again"),
    refusal && isMessage && button("edit", "Edit"),
    refusal && button("discard", isMessage ? "Discard" : "Dismiss"),
    !refusal && trouble && isMessage && button("cancel", "Cancel"),
  );
  const content = isMessage ? drawParts(entry.body.message.parts) : [];
  return element("article", { class: `pending ${kind}`, "aria-label": "On its way" }, ...content, note, choices);
}

function nameOf(entry) {
  const name = entry.kind === "decision" ? (approvalOf(entry).approved ? "Approval" : "Denial")
    : { stop: "Stop", retry: "Retry" }[entry.kind];
  return name && element("b", {}, `${name}: `);
}

// A stored question's parts, read back from its HTML so that no file has to come twice.
export function partsOf({ html }) {
  const question = parse(html);
  const files = [...question.querySelectorAll(".files li")].map(({ dataset, firstElementChild: { src, href } }) => {
    const url = `data:${dataset.type};base64,${(src ?? href).split(",").at(-1)}`;
    return { type: "file", mediaType: dataset.type, filename: dataset.name, url };
  });
  const text = question.querySelector(".text").textContent;
  return text ? [...files, { type: "text", text }] : files;
}

function drawParts(parts) {
  const files = parts.filter(({ type }) => type === "file");
  const names = files.map(({ filename }) => element("li", { class: "file", dir: "auto" }, filename));
  const text = parts.find(({ type }) => type === "text")?.text;
  return [element("ul", { class: "files" }, ...names), element("p", { class: "text plain" }, text)];
}
