// All that the user has asked and the server has not acknowledged. An entry is saved before it is
// sent, and goes only when the server has it or the user gives it up.
//
// Tabs take no lock. Each sends a chat's entries in order, one after the other's answer, and a
// request that arrives twice counts once. So two tabs at work together keep the order too.

import * as actions from "./actions.js";
import { backoffMs, Failure, request } from "./server.js";
import { attempt, Storage } from "./storage.js";

const LONGEST_PAUSE_MS = 10_000;
const STOP_AGAIN_MS = 200; // a server that is back must hear it before its recovery gets far
const STEP_IN_AFTER_MS = 2_000; // for another tab, which may have been closed
const STOPPED = "You stopped it.";
const [DELETED, TOO_MANY] = [410, 429];

const startsATurn = ({ kind }) => kind === "message" || kind === "retry";

export class Outbox {
  onSent = () => {};
  #storage;
  #tabs;
  #bodyBytes;
  #onChange;
  #lanes = new Map(); // by chat: how sending goes in this tab

  // Each caller has their own, and so has each app on this origin.
  static async open({ caller, bodyBytes }, onChange) {
    const name = `turnproof-outbox ${location.pathname} ${caller}`;
    const outbox = new Outbox(await Storage.open(name), new BroadcastChannel(name), bodyBytes, onChange);
    await outbox.#storage.read();
    await outbox.#adoptFirstFormat();
    outbox.sendAll();
    return outbox;
  }

  constructor(storage, tabs, bodyBytes, onChange) {
    [this.#storage, this.#tabs, this.#bodyBytes, this.#onChange] = [storage, tabs, bodyBytes, onChange];
    tabs.onmessage = async ({ data: { chat, sent } }) => {
      if (sent) this.onSent(sent);
      await storage.read();
      onChange();
      this.#lane(chat).timer ??= setTimeout(() => this.#send(chat), STEP_IN_AFTER_MS);
    };
    addEventListener("online", () => this.sendAll());
    addEventListener("beforeunload", (event) => storage.holdsUnwritten && event.preventDefault());
  }

  get entries() {
    return this.#storage.entries;
  }

  of = (chat) => this.entries.filter((entry) => entry.chat === chat);
  get = (id) => this.entries.find((entry) => entry.id === id);
  troubleOf = (chat) => this.#lane(chat).trouble;
  couldNotSave = (entry) => this.#storage.couldNotSave(entry);

  async add(entry) {
    // A retry goes ahead of unsent messages, since only the last reply can be replaced.
    const next = entry.kind === "retry" && this.of(entry.chat).find(({ kind, refusal }) => kind === "message" && !refusal);
    const at = next ? next.at - 0.5 : Math.max(Date.now(), (this.entries.at(-1)?.at ?? 0) + 1); // the clock may go back
    const saved = await this.#write(entry, { ...entry, at });
    this.#send(entry.chat);
    return saved;
  }

  remove(id) {
    const entry = this.get(id);
    return entry && this.#write(entry, null);
  }

  // What waits here about these messages is held back. It may have arrived all the same, with only
  // its answer lost, so the server is told too.
  stop(chat, messages, read) {
    for (const entry of this.of(chat)) {
      if (entry.refusal || entry.kind === "stop" || !messages.includes(entry.about[0])) continue;
      this.#write(entry, entry.kind === "message" ? { ...entry, refusal: STOPPED } : null);
    }
    this.add(actions.stop(chat, messages, read));
  }

  sendAll() {
    new Set(this.entries.map(({ chat }) => chat)).forEach((chat) => this.#send(chat));
  }

  #lane(chat) {
    if (!this.#lanes.has(chat)) this.#lanes.set(chat, { failures: 0, trouble: "" });
    return this.#lanes.get(chat);
  }

  async #write({ id, chat }, entry, sent) {
    const writing = this.#storage.write(id, entry);
    queueMicrotask(this.#onChange);
    const saved = await writing;
    this.#tabs.postMessage({ chat, sent });
    this.#onChange();
    return saved;
  }

  async #send(chat) {
    const lane = this.#lane(chat);
    if (lane.isBusy) return;
    lane.isBusy = true;
    clearTimeout(lane.timer);
    lane.trouble = (await this.#sendInOrder(chat))?.message ?? "";
    lane.isBusy = false;
    lane.failures = lane.trouble ? lane.failures + 1 : 0;
    const isStopping = this.of(chat).some(({ kind, refusal }) => kind === "stop" && !refusal);
    const pauseMs = isStopping ? STOP_AGAIN_MS : backoffMs(lane.failures, LONGEST_PAUSE_MS);
    lane.timer = lane.trouble ? setTimeout(() => this.#send(chat), pauseMs) : null;
    this.#onChange();
  }

  // Answers the failure that has left some for later, if any.
  async #sendInOrder(chat) {
    // With the caller's queue full, a decision or a Stop goes ahead: it may be what makes room.
    for (let full; ; ) {
      await this.#storage.read();
      const entry = this.of(chat).find((each) => !each.refusal && !(full && startsATurn(each)));
      if (!entry) return full;
      try {
        await this.#post(entry);
        this.onSent(entry);
        await this.#write(entry, null, entry);
      } catch (failure) {
        if (failure.status === DELETED) await this.#write(entry, null);
        else if (failure.isFinal) await this.#refuse(entry, failure.message);
        else if (failure.status === TOO_MANY && startsATurn(entry)) full = failure;
        else return failure;
      }
    }
  }

  async #post(entry) {
    const body = JSON.stringify(entry.body);
    // The server would hang up before it has read all, which looks like a server that is away.
    if (new Blob([body]).size > this.#bodyBytes) throw new Failure("It is too large to send.", 413);
    const response = await request(entry.url, { method: "POST", body });
    response.body.cancel().catch(() => {}); // the reply comes with the conversation
  }

  async #refuse(entry, refusal) {
    await this.#storage.read();
    if (this.get(entry.id)) await this.#write(entry, { ...entry, refusal });
  }

  async #adoptFirstFormat() {
    for (const [chat, entry] of firstFormatEntries()) {
      if (await this.add(entry)) sessionStorage.removeItem(chat);
    }
  }
}

function firstFormatEntries() {
  const read = ([chat, text]) => [chat, attempt(() => actions.fromFirstFormat(chat, JSON.parse(text)))];
  return (attempt(() => Object.entries(sessionStorage)) ?? []).map(read).filter(([, entry]) => entry);
}
