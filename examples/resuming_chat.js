// What the AI SDK's client lacks: it has no reconnect loop, and its stop() is only a disconnect.
// `getChat` returns the Chat that these callbacks belong to.

export function reconnecting(getChat, delayMs = 1000) {
  let timer;
  const resume = (chat) => {
    if (chat.status === "submitted" || chat.status === "streaming") return;
    const last = chat.lastMessage;
    // A message or a decision may not have arrived. Sending it again is harmless.
    const unsent =
      last?.role === "user" || last?.parts.some((part) => part.state === "approval-responded");
    return unsent ? chat.sendMessage() : chat.resumeStream();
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

// For the transport. Version 6 does not tell a refusal from a server that is away.
export async function fetchWithStatus(...request) {
  const response = await fetch(...request);
  if (response.ok) return response;
  throw Object.assign(new Error(await response.text()), { statusCode: response.status });
}

export async function stop(chat, api = "/api/chat", options = {}) {
  const url = `${api}/${encodeURIComponent(chat.id)}/cancel`;
  await fetchWithStatus(url, { ...options, method: "POST" });
  if (chat.status === "ready") await chat.resumeStream(); // it was waiting for an approval
}
