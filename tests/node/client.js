// The AI SDK's own chat, without a screen. Usage: node client.js PACKAGE SILENCE_MS
// It reads one command a line, and prints its whole state after every change.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const ai = await import(process.argv[2]);
// Loaded as text, since no package.json beside it tells Node that it is a module.
const example = readFileSync(new URL("../../examples/resuming_chat.js", import.meta.url));
const source = `data:text/javascript;base64,${example.toString("base64")}`;
const { reconnecting, stop, watchedFetch } = await import(source);

const watched = (url, options) => watchedFetch(url, options, Number(process.argv[3]));

class Chat extends ai.AbstractChat {}

let chat, api, statuses, done;

function show() {
  const { id, status, error, messages } = chat;
  console.log(JSON.stringify({ id, status, error: error?.message, messages, statuses, done }));
}

function newState(messages) {
  const state = {
    status: "ready",
    messages,
    snapshot: structuredClone,
    pushMessage(message) {
      this.messages = [...this.messages, structuredClone(message)];
    },
    replaceMessage(index, message) {
      this.messages = this.messages.with(index, structuredClone(message));
    },
  };
  return new Proxy(state, {
    set(target, name, value) {
      target[name] = value;
      queueMicrotask(show);
      return true;
    },
  });
}

const commands = {
  async open({ url, id, reconnect }) {
    await chat?.stop();
    [api, statuses] = [`${url}/api/chat`, []];
    const messages = await (await fetch(`${api}/${id}/messages`)).json();
    if (messages.length) await ai.validateUIMessages({ messages });
    const own = (chat = new Chat({
      id,
      state: newState(messages),
      transport: new ai.DefaultChatTransport({ api, fetch: watched }),
      sendAutomaticallyWhen: ai.lastAssistantMessageIsCompleteWithApprovalResponses,
      onData: (part) => statuses.push(part.data.status),
      onToolCall: () => process.exit(1), // the server runs the tools
      ...(reconnect && reconnecting(() => own, 50)),
    }));
  },
  send: (message) => void chat.sendMessage(message),
  regenerate: () => void chat.regenerate(),
  resume: () => void chat.resumeStream(),
  decide: (decision) => chat.addToolApprovalResponse(decision),
  disconnect: () => chat.stop(),
  stop: () => void stop(chat, api),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [number, name, options] = JSON.parse(line);
  await commands[name](options);
  done = number;
  show();
}
