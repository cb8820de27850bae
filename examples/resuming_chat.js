// What the AI SDK's client lacks: it has no reconnect loop, and its stop() is only a disconnect.
// `getChat` returns the Chat that these callbacks belong to.

// The server marks a client's tool as `providerExecuted` once it has stored the output.
const isUnsent = ({ state, providerExecuted }) =>
  state === "approval-responded" || (state?.startsWith("output-") && !providerExecuted);

export function reconnecting(getChat, delayMs = 1000) {
  let timer;
  const resume = (chat) => {
    if (chat.status === "submitted" || chat.status === "streaming") return;
    const last = chat.lastMessage;
    // A message or a decision may not have arrived. Sending it again is harmless.
    if (last?.role === "user") {
      // By name, since a bare sendMessage() prefers an earlier reply with a half-made decision.
      return chat.sendMessage({ messageId: last.id, parts: last.parts, metadata: last.metadata });
    }
    return last?.parts.some(isUnsent) ? chat.sendMessage() : chat.resumeStream();
  };
  const later = () => {
    clearTimeout(timer);
    timer = setTimeout(() => resume(getChat()), delayMs);
  };
  return {
    onError(error) {
      const refused = error.statusCode >= 400 && error.statusCode < 500;
      if (!refused && !getChat().lastMessage?.metadata?.error) later();
    },
    onFinish({ isAbort, isError, finishReason }) {
      if (!isAbort && !isError && !finishReason) later(); // a proxy closed the stream politely
    },
  };
}

// For the transport. Version 6 does not tell a refusal from a server that is away, and no version
// notices a connection that died without a word. The server's keep-alives count as life.
export async function watchedFetch(url, options, silenceMs = 45_000) {
  const response = await fetch(url, options);
  if (!response.ok) {
    throw Object.assign(new Error(await response.text()), { statusCode: response.status });
  }
  if (response.status === 204) return response;
  let timer;
  const watch = (stream) => {
    clearTimeout(timer);
    timer = setTimeout(() => stream.error(new Error("The connection went silent.")), silenceMs);
  };
  const watchdog = new TransformStream({
    start: watch,
    transform(bytes, stream) {
      watch(stream);
      stream.enqueue(bytes);
    },
    flush: () => clearTimeout(timer),
  });
  return new Response(response.body.pipeThrough(watchdog), response);
}

// For the transport's `prepareSendMessagesRequest`. The server has the history already, and with
// its files the whole of it would soon be too large to send.
export function oneMessage({ id, messages, trigger, messageId, body }) {
  const message = messages.find((each) => each.id === messageId) ?? messages.at(-1);
  return { body: { ...body, id, message, trigger, messageId } };
}

export async function stop(chat, api = "/api/chat", options = {}) {
  const url = `${api}/${encodeURIComponent(chat.id)}/cancel`;
  await watchedFetch(url, { ...options, method: "POST" });
  if (chat.status === "ready") await chat.resumeStream(); // it was waiting for an approval
}
