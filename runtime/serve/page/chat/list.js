// The caller's chats, among them those that so far exist only in the outbox.

import { routeOf } from "./actions.js";
import { linkTo } from "./address.js";
import { $, element, icon, newId, parse, patchChildren, setText } from "./dom.js";
import { json } from "./server.js";
import { forget, remember, usedChat, usedChats } from "./used.js";

const CHATS_AT_ONCE = 50;
const REFRESH_MS = 10_000; // for what happens in other chats
const TITLE_CHARACTERS = 100;
const UNTITLED = "Untitled";
const ONLY_USED = "This server has no sign-in, so only the chats used in this browser are listed.";
const DELETING = "Deleting… This can no longer be stopped.";

export class ChatList {
  onDeleted = () => {};
  #deletions = new Map(); // by chat: DELETING, or why it was not confirmed
  #doomed; // the chat that the dialog is about
  #chats = [];
  #limit = CHATS_AT_ONCE;
  #requests = 0;
  #open;
  #version;
  #serverLists;
  #outbox;
  #onChange;

  constructor(serverLists, outbox, onChange) {
    [this.#serverLists, this.#outbox, this.#onChange] = [serverLists, outbox, onChange];
    const refreshIfSeen = () => document.hidden || this.#refresh();
    setInterval(refreshIfSeen, REFRESH_MS);
    document.addEventListener("visibilitychange", refreshIfSeen);
    addEventListener("storage", refreshIfSeen);
    $("more-chats").onclick = () => {
      this.#limit += CHATS_AT_ONCE;
      this.#refresh();
    };
    $("list").onclick = ({ target }) => {
      const { target: chat, title } = target.closest("button")?.dataset ?? {};
      if (chat) this.#askToDelete({ chat, title });
      else $("chats").hidePopover();
    };
    $("keep").onclick = () => $("deleting").close();
    $("deleting").onclose = () => {
      if ($("deleting").open || this.isDeleting(this.#doomed.chat)) return;
      this.#deletions.delete(this.#doomed.chat); // its failure has been seen
      this.#onChange();
    };
    // A second click means that the dialog has opened under a double click.
    $("delete").onclick = (event) => event.detail > 1 || this.#delete(this.#doomed);
  }

  isDeleting = (chat) => this.#deletions.get(chat) === DELETING;

  // It asks the server again whenever the `state` of the open chat, or the outbox, has changed.
  draw(open, state) {
    const unsent = Map.groupBy(this.#outbox.entries, ({ chat }) => chat);
    const version = JSON.stringify([open, state, ...unsent.keys()]);
    if (version !== this.#version) this.#refresh();
    [this.#open, this.#version] = [open, version];
    const unlisted = [...unsent].filter(([id]) => !this.#chats.some((chat) => chat.id === id));
    const chats = [...unlisted.reverse().map(([id, entries]) => ({ id, title: titleOf(entries) })), ...this.#chats];
    const isStuck = (id) => unsent.get(id)?.some(({ refusal }) => refusal || this.#outbox.troubleOf(id));
    const deletion = (id) => this.#deletions.has(id) && (this.isDeleting(id) ? "deleting" : "not_deleted");
    const warning = (id) => deletion(id) || (isStuck(id) && "unsent");
    patchChildren($("list"), chats.map((chat) => drawChat(chat, chat.id === open, warning(chat.id))));
    $("more-chats").hidden = this.#chats.length < this.#limit;
  }

  noteSent(entry) {
    if (this.#serverLists || entry.kind !== "message") return;
    remember(entry.chat, titleOf([entry])?.slice(0, TITLE_CHARACTERS));
    this.#refresh();
  }

  // A chat may have been opened by its link, or deleted elsewhere.
  noteStored = (chat, [first]) => {
    if (this.#serverLists || Boolean(first) === Boolean(usedChat(chat))) return;
    if (first) remember(chat, parse(first.html).querySelector(".text")?.textContent.slice(0, TITLE_CHARACTERS));
    else forget(chat);
    this.#refresh();
  };

  async #latest() {
    return this.#serverLists ? json(`api/chat?limit=${this.#limit}`) : usedChats().slice(0, this.#limit);
  }

  async #refresh() {
    const mine = ++this.#requests;
    const answer = await this.#latest().catch((failure) => failure);
    if (mine !== this.#requests) return;
    if (Array.isArray(answer)) this.#chats = answer;
    const note = !this.#serverLists ? ONLY_USED : answer.length === 0 ? "None stored yet." : "";
    setText($("list-note"), answer.isFinal ? answer.message : note);
    this.#onChange();
  }

  #askToDelete(doomed) {
    this.#doomed = doomed;
    this.#drawDialog();
    $("deleting").showModal();
  }

  // Once the request has left, even one that got no answer, nothing here can promise to keep the chat.
  #drawDialog() {
    const { chat, title } = this.#doomed;
    const state = this.#deletions.get(chat) ?? "";
    setText($("doomed"), title);
    setText($("deletion"), state);
    setText($("keep"), state ? "Close" : "Keep");
    $("deletion").className = this.isDeleting(chat) ? "progress busy" : "bad";
    $("delete").disabled = this.isDeleting(chat);
  }

  // This alone skips the outbox: done later, it would erase what has been written meanwhile.
  async #delete(doomed) {
    const { chat } = doomed;
    this.#noteDeletion(chat, DELETING);
    $("keep").focus();
    try {
      await json(routeOf(chat), { method: "DELETE" });
    } catch (failure) {
      this.#noteDeletion(chat, `The deletion was not confirmed. ${failure.message}`);
      return $("deleting").open || this.#askToDelete(doomed);
    }
    await Promise.all(this.#outbox.of(chat).map(({ id }) => this.#outbox.remove(id)));
    forget(chat);
    this.onDeleted(chat);
    this.#deletions.delete(chat);
    this.#chats = this.#chats.filter(({ id }) => id !== chat); // the next list may be slow too
    if (chat === this.#doomed.chat) $("deleting").close();
    if (chat === this.#open) location.replace(linkTo(newId()));
    this.#refresh();
    this.#onChange();
  }

  #noteDeletion(chat, state) {
    this.#deletions.set(chat, state);
    this.#drawDialog();
    this.#onChange();
  }
}

const titleOf = (entries) => entries.find(({ kind }) => kind === "message")?.body.message.parts.at(-1).text;

function drawChat({ id, title, status, activeAt }, isOpen, warning) {
  const name = title?.slice(0, TITLE_CHARACTERS) || UNTITLED;
  const word = warning || (status !== "completed" && status);
  const state = word && element("span", { class: word }, word.replaceAll("_", " "));
  const about = element("small", {}, activeAt && element("time", {}, when(activeAt)), state);
  const link = element("a", { href: linkTo(id), "aria-current": isOpen && "page" }, element("span", { dir: "auto" }, name), about);
  const labels = { class: "icon", "aria-label": `Delete ${name}`, "data-target": id, "data-title": name };
  return element("li", { "data-target": id }, link, element("button", labels, icon("bin")));
}

const [TIME, DATE] = [{ timeStyle: "short" }, { dateStyle: "medium" }].map((how) => new Intl.DateTimeFormat([], how));
const when = (ms) => (DATE.format(ms) === DATE.format(Date.now()) ? TIME : DATE).format(ms);
