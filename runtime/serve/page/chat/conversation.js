// One chat as the server has it, kept up to date, with what is on its way there.

import { approvalOf } from "./actions.js";
import { backoffMs, events, sleep } from "./server.js";

const TURNS_AT_ONCE = 50;
const OVERDUE_MS = 6_000; // longer than the server rests between two events

const isAtWork = ({ ended, status }) => !ended && status !== "waiting";

function turnsIn(messages) {
  const replies = messages.filter(({ role }) => role === "assistant").length;
  return Math.max(replies, messages.length - replies);
}

export class Conversation {
  messages = [];
  isLoaded = false;
  trouble = ""; // why it is not up to date for the moment
  refusal = ""; // or never will be
  notice = "";
  #byId = new Map();
  #sent = []; // acknowledged, but not yet to be seen in `messages`
  #limit = TURNS_AT_ONCE;
  #connection;
  #outbox;
  #onChange;
  #onStored;
  #isScrolledUp;

  constructor(id, outbox, onChange, onStored, isScrolledUp) {
    this.#isScrolledUp = isScrolledUp;
    [this.id, this.#outbox, this.#onChange, this.#onStored] = [id, outbox, onChange, onStored];
    this.connect();
  }

  get = (id) => this.#byId.get(id);

  get #replies() {
    return this.messages.filter(({ role }) => role === "assistant");
  }

  get current() {
    const atWork = this.#replies.filter(isAtWork);
    const begun = atWork.findLast(({ status }) => status !== "queued");
    return begun ?? atWork[0] ?? this.#replies.findLast(({ ended }) => !ended) ?? this.#replies.at(-1);
  }

  get mayHaveEarlier() {
    return turnsIn(this.messages) >= this.#limit;
  }

  // The user's requests that the history does not show yet.
  get pending() {
    const isKnown = ({ id }) => this.#byId.has(id) || this.#sent.some((sent) => sent.id === id);
    return [...this.#sent, ...this.#outbox.of(this.id).filter((entry) => !isKnown(entry))];
  }

  // The ids of all that is under way or on its way, and is not being stopped already. A reply
  // that waits for a person counts only if it is the last, and nothing else is under way.
  get stoppable() {
    const pending = this.pending.filter(({ refusal }) => !refusal);
    const ids = new Set(this.#replies.filter(isAtWork).map(({ id }) => id));
    const last = this.messages.at(-1);
    if (!ids.size && !pending.length && last?.status === "waiting") ids.add(last.id);
    for (const { kind, about } of pending) {
      about.forEach((id) => (kind === "stop" ? ids.delete(id) : ids.add(id)));
    }
    return [...ids];
  }

  get lastSeenId() {
    return (this.messages.at(-1) ?? this.pending.find(({ kind, refusal }) => kind === "message" && !refusal))?.id;
  }

  howFarRead = (ids) => Object.fromEntries(ids.map((id) => [id, this.get(id)?.seq]));

  noteSent(entry) {
    if (entry.chat !== this.id || this.#shows(entry)) return;
    this.#sent = [...this.#sent.filter((other) => other.id !== entry.id), { ...entry, isSent: true }];
    setTimeout(() => this.#sent.some((other) => other.id === entry.id) && this.connect(), OVERDUE_MS);
  }

  showEarlier() {
    this.#limit += TURNS_AT_ONCE;
    this.connect();
  }

  close() {
    this.#connection.abort();
    this.#sent = [];
  }

  async connect() {
    this.#connection?.abort();
    const { signal } = (this.#connection = new AbortController());
    const url = `chat/view?${new URLSearchParams({ id: this.id, limit: this.#limit })}`;
    for (let failures = 0; !signal.aborted && !document.hidden; failures++) {
      const sentBefore = new Set(this.#sent); // the first event has these, unless they were deleted
      try {
        for await (const event of events(url, signal)) {
          if (signal.aborted) return;
          if (this.trouble) this.#outbox.sendAll();
          failures = 0;
          this.#take(event, sentBefore);
        }
      } catch (failure) {
        if (signal.aborted) return;
        if (failure.isFinal) this.refusal = `This address opens no chat. ${failure.message}`;
        this.trouble = failure.isFinal ? "" : `${failure.message} Trying again…`;
        this.#onChange();
        if (failure.isFinal) return;
        await sleep(backoffMs(failures));
      }
    }
  }

  #take({ messages, ids = this.messages.map(({ id }) => id) }, sentBefore) {
    for (const message of messages) this.#byId.set(message.id, message);
    // A new turn pushes the oldest one out, which may be the one that is being read.
    const losesOldest = this.messages.length > 0 && !ids.includes(this.messages[0].id);
    if (losesOldest && turnsIn(ids.map(this.get)) >= this.#limit && this.#isScrolledUp()) return this.showEarlier();
    if (ids.length) this.notice = "";
    else if (this.messages.length) this.notice = "This chat was deleted.";
    this.messages = ids.map(this.get);
    this.#byId = new Map(this.messages.map((message) => [message.id, message]));
    this.#sent = this.#sent.filter((entry) => !sentBefore.has(entry) && !this.#shows(entry));
    for (const { id } of this.#outbox.of(this.id)) if (this.#byId.has(id)) this.#outbox.remove(id);
    [this.isLoaded, this.trouble, this.refusal] = [true, "", ""];
    if (this.messages.length || !this.#sent.length) this.#onStored(this.id, this.messages);
    this.#onChange();
  }

  #shows(entry) {
    const about = entry.about.map(this.get);
    return {
      message: () => Boolean(about[0]),
      decision: () => !about[0]?.asking.includes(approvalOf(entry).id),
      retry: () => !this.get(entry.body.messageId),
      stop: () => about.every((message) => message?.ended ?? true),
    }[entry.kind]();
  }
}
