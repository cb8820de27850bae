// Wires the page. It shows what the server has stored, and below that what the outbox still holds.

import * as actions from "./chat/actions.js";
import { chatOf, linkTo } from "./chat/address.js";
import { Composer } from "./chat/composer.js";
import { Conversation } from "./chat/conversation.js";
import { $, newId, setText } from "./chat/dom.js";
import { ChatList } from "./chat/list.js";
import { drawLog, isScrolledUp, partsOf, scrollToEnd } from "./chat/log.js";
import { Outbox } from "./chat/outbox.js";
import { openSession } from "./chat/server.js";

$("new").onclick = () => {
  location.hash = linkTo(newId());
  $("text").focus();
};

const composer = new Composer(draw);
let conversation;

const session = await openSession((why) => setText($("notice"), why));
const outbox = await Outbox.open(session, draw);
const list = new ChatList(session.lists, outbox, draw);
list.onDeleted = (chat) => composer.forget(chat);
outbox.onSent = (entry) => {
  conversation.noteSent(entry);
  list.noteSent(entry);
};

function open() {
  if (!location.hash) history.replaceState(null, "", linkTo(newId()));
  if (chatOf(location.hash) === conversation?.id) return;
  conversation?.close();
  conversation = new Conversation(chatOf(location.hash), outbox, draw, list.noteStored, isScrolledUp);
  $("chats").hidePopover();
  composer.open(conversation.id);
  draw();
}

function draw() {
  if (!conversation) return;
  const { id, current, trouble, refusal, notice } = conversation;
  const status = trouble ? "reconnecting" : (current?.status ?? "");
  $("status").className = status;
  setText($("status"), status.replaceAll("_", " "));
  const deleting = list.isDeleting(id) ? "This chat is being deleted…" : "";
  setText($("notice"), refusal || deleting || trouble || composer.notice || notice);
  $("stop").hidden = !conversation.stoppable.length;
  $("send").disabled = Boolean(refusal || deleting) || composer.isReading;
  drawLog(conversation, outbox);
  list.draw(id, `${current?.id} ${status}`);
}

function say(parts, replaced) {
  outbox.add(actions.message(conversation.id, parts, newId(), conversation.lastSeenId));
  if (replaced) outbox.remove(replaced);
  scrollToEnd();
}

composer.start(session.bodyBytes, say);

function decide(key, approved, reason) {
  const reply = conversation.messages.find((message) => message.asking?.includes(key));
  outbox.add(actions.decision(conversation.id, reply.id, { id: key, approved, reason }));
}

const stop = (ids) => outbox.stop(conversation.id, ids, conversation.howFarRead(ids));

const ACTIONS = {
  stop: () => stop(conversation.stoppable),
  cancel: (message) => stop([message]),
  retry: (reply) => outbox.add(actions.retry(conversation.id, reply, conversation.get(reply).question)),
  repeat: (reply) => say(partsOf(conversation.get(conversation.get(reply).question))),
  approve: (key) => decide(key, true),
  deny: (key, button) => decide(key, false, button.form.reason.value.trim() || undefined),
  resend: (entry) => outbox.add({ ...outbox.get(entry), refusal: undefined }),
  edit: (entry) => composer.edit(entry, outbox.get(entry).body.message.parts),
  discard: (entry) => outbox.remove(entry),
};

let closesADrawer = false;
document.addEventListener("pointerdown", () => (closesADrawer = document.body.matches(":has(:popover-open)")));
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  if (!button) return;
  event.preventDefault();
  // The first click of two may have put another button under the pointer.
  if (event.detail > 1 || (event.detail && closesADrawer)) return;
  ACTIONS[button.dataset.action](button.dataset.target, button);
  if (!event.detail) $("text").focus(); // by keyboard, and the button is about to go
});

$("earlier").onclick = () => conversation.showEarlier();
// Unlike hashchange it comes at once, before anything can be typed into the last chat's draft.
addEventListener("popstate", open);
// A browser has only six connections to a server, which tabs out of sight must not hold.
document.addEventListener("visibilitychange", () => conversation.connect());
open();
