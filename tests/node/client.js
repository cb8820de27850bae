// The AI SDK's own chat, without a screen. Usage: node client.js PACKAGE SILENCE_MS
// It reads one command a line, and prints its whole state after every change.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const ai = await import(process.argv[2]);
// Loaded as text, since no package.json beside it tells Node that it is a module.
const example = readFileSync(new URL("../../examples/resuming_chat.js", import.meta.url));
const source = `data:text/javascript;base64,${example.toString("base64")}`;
const { addToolOutput, follow, oneMessage, reconnecting, stop, watchedFetch } = await import(source);

const watched = (url, options) => watchedFetch(url, options, Number(process.argv[3]));

class Chat extends ai.AbstractChat {}

// The last two follow the SDK's own manual, with the triggers that the client really has.
const BODIES = {
  one: oneMessage,
  bare: ({ id, messages }) => ({ body: { id, message: messages.at(-1) } }),
  routed: ({ id, messages, trigger, messageId }) => ({
    body: { id, trigger, messageId, ...(trigger === "submit-message" && { message: messages.at(-1) }) },
  }),
};

const isComplete = (state) =>
  ai.lastAssistantMessageIsCompleteWithApprovalResponses(state) ||
  ai.lastAssistantMessageIsCompleteWithToolCalls(state);

let chat, api, statuses, done, ran, finishes, unfollow;

function show() {
  const { id, status, error, messages } = chat;
  const seen = { statuses, ran, finishes, done };
  console.log(JSON.stringify({ id, status, error: error?.message, messages, ...seen }));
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
  async open({ url, id, reconnect, body, following, outputs = {} }) {
    unfollow?.();
    await chat?.stop();
    [api, statuses, ran, finishes] = [`${url}/api/chat`, [], [], []];
    const messages = await (await fetch(`${api}/${id}/messages`)).json();
    if (messages.length) await ai.validateUIMessages({ messages });
    const loop = reconnect ? reconnecting(() => own, 50) : {};
    const answer = (output) => (reconnect ? addToolOutput(own, output) : own.addToolOutput(output));
    const prepareSendMessagesRequest = BODIES[body];
    const own = (chat = new Chat({
      id,
      state: newState(messages),
      transport: new ai.DefaultChatTransport({ api, fetch: watched, prepareSendMessagesRequest }),
      sendAutomaticallyWhen: loop.sendAutomaticallyWhen ?? isComplete,
      onData: (part) => part.transient && statuses.push(part.data.status),
      onToolCall({ toolCall: { toolName: tool, toolCallId } }) {
        if (!(tool in outputs)) process.exit(1); // the server runs it
        ran.push(tool);
        if (outputs[tool]) void answer({ tool, toolCallId, ...outputs[tool] });
      },
      onError: loop.onError,
      onFinish(ending) {
        finishes.push(ending.finishReason ?? null);
        loop.onFinish?.(ending);
        show();
      },
    }));
    if (following) unfollow = follow(own, api, {}, 50);
  },
  send: (message) => void chat.sendMessage(message),
  burst: ({ texts }) => texts.forEach((text) => void chat.sendMessage({ text })),
  regenerate: (options) => void chat.regenerate(options),
  output: (output) => chat.addToolOutput(output),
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
