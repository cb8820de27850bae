// What the AI SDK's client lacks: it has no reconnect loop, hears nothing of other tabs, sends
// decisions only for its last message, and its stop() is only a disconnect.
// `getChat` returns the Chat that these callbacks belong to.

// The server marks a client's tool as `providerExecuted` once it has stored the output.
const isUnsent = ({ state, providerExecuted }) =>
  state === "approval-responded" || (state?.startsWith("output-") && !providerExecuted);

const isAsking = ({ state, providerExecuted }) =>
  state === "approval-requested" || (state === "input-available" && !providerExecuted);

const statusOf = (message) => message?.role === "assistant" && !message.metadata?.error && message.metadata?.status;
const isWaiting = (message) => statusOf(message) === "waiting";
const isAtWork = (message) => statusOf(message) && !["waiting", "completed", "superseded"].includes(statusOf(message));

// The SDK has one status, though a message that is sent during a reply opens a second stream.
const REPLY_HEADER = "turnproof-reply";
const beingRead = new Set(); // the ids of replies
const isBusy = (chat) =>
  chat.status === "submitted" || chat.status === "streaming" || chat.messages.some(({ id }) => beingRead.has(id));
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const isRefusal = (error) => error.statusCode >= 400 && error.statusCode < 500;

// By chat: the latest reply that it has seen, its messages with no answer yet, and a Stop under way.
const notes = new Map();
const notesOf = (id) => notes.get(id) ?? notes.set(id, { unanswered: new Map() }).get(id);
const stopped = new WeakSet(); // messages, which are never sent again

function noteLatest({ id, lastMessage }) {
  const isReply = lastMessage?.role === "assistant" && lastMessage.metadata?.status;
  notesOf(id).latest = isReply ? lastMessage.id : undefined;
  if (isReply) notesOf(id).unanswered.clear();
}

// Outputs go once every tool of the client has one, and decisions once no question is open.
function hasAnswersToSend(reply) {
  if (!isWaiting(reply) || beingRead.has(reply.id) || stopped.has(reply)) return false;
  const isComplete = (parts) => parts.some(isUnsent) && !parts.some(isAsking);
  return isComplete(reply.parts) || isComplete(reply.parts.filter(({ providerExecuted }) => !providerExecuted));
}

// No public method of the SDK can name the reply whose decisions and outputs are to be sent.
function sendAnswers(chat, { id }) {
  beingRead.add(id);
  return chat.makeRequest({ trigger: "submit-message", messageId: id });
}

// Of the replies that no stream brings up to date, the one to go on with.
function nextToResume({ messages }) {
  const atWork = messages.filter((each) => isAtWork(each) && !beingRead.has(each.id) && !stopped.has(each));
  return messages.find(hasAnswersToSend) ?? atWork.findLast((each) => statusOf(each) !== "queued") ?? atWork[0];
}

export function reconnecting(getChat, delayMs = 1000) {
  let timer, isBroken;
  const resume = (chat) => {
    if (isBusy(chat)) return;
    const last = chat.lastMessage;
    // A message or a decision may not have arrived. Sending it again is harmless.
    if (last?.role === "user" && isBroken && !stopped.has(last)) {
      isBroken = false;
      // By name, since a bare sendMessage() prefers an earlier reply with a half-made decision.
      const message = { messageId: last.id, parts: last.parts, metadata: last.metadata };
      return chat.sendMessage(message, { body: notesOf(chat.id).unanswered.get(last.id) });
    }
    const next = nextToResume(chat);
    if (!next && (!isBroken || last?.role === "user")) return;
    isBroken = false;
    if ((next ?? last)?.parts.some(isUnsent)) return sendAnswers(chat, next ?? last);
    return chat.resumeStream({ headers: next && { [REPLY_HEADER]: next.id } });
  };
  const later = () => {
    clearTimeout(timer);
    timer = setTimeout(() => resume(getChat()), delayMs);
  };
  const broke = () => {
    isBroken = true;
    later();
  };
  return {
    onError(error) {
      const { id, lastMessage } = getChat();
      if (isRefusal(error)) notesOf(id).unanswered.delete(lastMessage?.id);
      else if (!lastMessage?.metadata?.error || nextToResume(getChat())) broke();
    },
    onFinish({ message, isAbort, isError, finishReason }) {
      const chat = getChat();
      const reply = chat.messages.find(({ id }) => id === message.id);
      beingRead.delete(message.id);
      noteLatest(chat);
      if (isError && reply && isRefusal(chat.error)) stopped.add(reply);
      if (isAbort) return;
      if (!isError && !finishReason) broke(); // a proxy closed the stream politely
      else if (isBroken || nextToResume(chat)) later();
    },
    // The SDK sends the last message when this holds. An earlier reply is sent from here.
    sendAutomaticallyWhen({ messages }) {
      messages.slice(0, -1).filter(hasAnswersToSend).forEach((reply) => void sendAnswers(getChat(), reply));
      return hasAnswersToSend(messages.at(-1));
    },
  };
}

// In the place of chat.addToolOutput(), whose output is overwritten if its reply is still being read
// and a newer stream has been opened.
export async function addToolOutput(chat, output) {
  const hasCall = ({ parts }) => parts.some(({ toolCallId }) => toolCallId === output.toolCallId);
  while (beingRead.has(chat.messages.find(hasCall)?.id)) await sleep(20);
  await chat.addToolOutput(output);
}

// Keeps the chat's messages as they are stored, whoever adds to them. Returns a function that ends it.
export function follow(chat, api = "/api/chat", options = {}, delayMs = 1000) {
  const url = `${api}/${encodeURIComponent(chat.id)}/follow`;
  let connection, shown;
  // Once the SDK has written, it may be ahead of this connection. A new one cannot be behind.
  const isOvertaken = () => !isBusy(chat) && chat.messages !== shown;
  async function connect() {
    connection?.abort();
    const own = (connection = new AbortController());
    shown = chat.messages;
    for await (const stored of histories(url, { ...options, signal: own.signal })) {
      if (own.signal.aborted || isOvertaken()) break;
      const lastId = chat.lastMessage?.id;
      const isRefused = chat.status === "error" && isRefusal(chat.error);
      const showsEdit = hasUnstoredEdit(chat.messages, stored);
      if (!showsEdit || isRefused) chat.messages = merged(chat.messages, stored, isBusy(chat));
      shown = isBusy(chat) ? null : chat.messages;
      if (shown) noteLatest(chat);
      if (chat.status === "error" && chat.lastMessage?.id !== lastId && !showsEdit) chat.clearError();
    }
    own.abort();
  }
  const timer = setInterval(() => (connection.signal.aborted || isOvertaken()) && connect(), delayMs);
  connect();
  return () => {
    clearInterval(timer);
    connection.abort();
  };
}

// The stored history after each change, until a connection fails.
async function* histories(url, options) {
  try {
    let history = [];
    for await (const { messages, ids = history.map(({ id }) => id) } of events(url, options)) {
      const byId = new Map([...history, ...messages].map((message) => [message.id, message]));
      yield (history = ids.map((id) => byId.get(id)));
    }
  } catch (error) {
    if (isRefusal(error)) console.error(error);
  }
}

// The server ends each stream after a while, and names the place from which the next goes on.
async function* events(url, options) {
  for (let place = ""; place !== null; ) {
    const headers = new Headers(options.headers);
    headers.set("last-event-id", place);
    place = null;
    const { body } = await watchedFetch(url, { ...options, headers });
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    for (let begun = "", read; !(read = await reader.read()).done; ) {
      const lines = read.value.split("\n");
      lines[0] = begun + lines[0];
      begun = lines.pop();
      for (const line of lines) {
        if (line.startsWith("id: ")) place = line.slice(4);
        if (line.startsWith("data: {")) yield JSON.parse(line.slice(6));
      }
    }
  }
}

function hasUnstoredEdit(own, stored) {
  const content = ({ parts }) => JSON.stringify(parts.map((part) => part.text ?? part.filename));
  const last = own.at(-1);
  return last?.role === "user" && stored.some((each) => each.id === last.id && content(each) !== content(last));
}

// The stored history, with all that only this client has so far.
function merged(own, stored, isReading) {
  const byId = new Map(stored.map((message) => [message.id, message]));
  const last = own.at(-1);
  const isOpen = (reply, { toolCallId }) =>
    byId.get(reply.id)?.parts.some((part) => part.toolCallId === toolCallId && isAsking(part));
  const isDeciding = (reply) => reply.parts.some((part) => isUnsent(part) && isOpen(reply, part));
  if (isReading) { // the last message may be about to get its stream, so it must stay the last
    const isOthers = (message) =>
      message.role === "assistant" && message !== last && !beingRead.has(message.id) && !isDeciding(message);
    return own.map((message) => (isOthers(message) && byId.get(message.id)) || message);
  }
  const deciding = new Map(own.filter(isDeciding).map((reply) => [reply.id, reply]));
  const messages = stored.map((message) => deciding.get(message.id) ?? message);
  own.forEach((message, index) => {
    const hasArrived = byId.has(message.id) || message.role !== "user" || own[index + 1]?.role === "assistant";
    if (!hasArrived) messages.splice(message === last ? messages.length : index, 0, message);
  });
  return messages;
}

// For the transport. Version 6 does not tell a refusal from a server that is away, and no version
// notices a connection that died without a word. The server's keep-alives count as life.
export async function watchedFetch(url, options, silenceMs = 45_000) {
  const response = await checkedFetch(url, options);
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
  const reply = response.headers.get(REPLY_HEADER);
  beingRead.add(reply);
  response.body.pipeTo(watchdog.writable).catch(() => {}).then(() => beingRead.delete(reply));
  return new Response(watchdog.readable, response);
}

async function checkedFetch(url, options) {
  const response = await fetch(url, options);
  if (response.ok) return response;
  throw Object.assign(new Error(await response.text()), { statusCode: response.status });
}

// For the transport's `prepareSendMessagesRequest`. The server has the history already, and with
// its files the whole of it would soon be too large to send.
export async function oneMessage({ id, messages, trigger, messageId, body, api, headers, credentials }) {
  const message = messages.find((each) => each.id === messageId) ?? messages.at(-1);
  const own = notesOf(id);
  // By what it has seen, the server can tell a request that is late or belongs to a deleted chat.
  const isNew = trigger === "submit-message" && !messageId;
  const before = messages.findLast(({ role }) => role === "assistant") ?? messages.at(-2);
  const fields = { lastSeenId: isNew ? before?.id : own.latest, ...body };
  own.latest = undefined;
  if (message?.role === "user") own.unanswered.set(message.id, fields);
  stopped.delete(message);
  await own.stopping;

  // The SDK sends only the last of the messages that were written while the server was away.
  for (const earlier of withoutReply(messages).slice(0, -1)) {
    if (stopped.has(earlier) || !own.unanswered.has(earlier.id)) continue;
    const request = { ...own.unanswered.get(earlier.id), id, message: earlier, trigger: "submit-message", messageId: earlier.id };
    try {
      await (await post(api, { headers, credentials }, request)).body.cancel();
    } catch (error) {
      if (isRefusal(error)) own.unanswered.delete(earlier.id);
      throw error;
    }
    own.unanswered.delete(earlier.id);
  }
  return { body: { ...fields, id, message, trigger, messageId } };
}

// It names what the user sees now, holds back what is unsent, and goes before any later request.
// A reply that waits for a person is stopped only if it is the last, and nothing else is under way.
export async function stop(chat, api = "/api/chat", options = {}, delayMs = 200) {
  const unsent = withoutReply(chat.messages);
  const isUnderWay = (each) => isAtWork(each) || beingRead.has(each.id) || unsent.includes(each);
  const named = chat.messages.some(isUnderWay) ? chat.messages.filter(isUnderWay) : chat.messages.slice(-1);
  if (!named.length) return;
  unsent.forEach((message) => stopped.add(message));
  const query = new URLSearchParams(named.map(({ id }) => ["message", id]));
  const url = `${api}/${encodeURIComponent(chat.id)}/cancel?${query}`;
  const lastText = ({ parts }) => parts.findLast(({ type }) => type === "text")?.text;
  const read = Object.fromEntries(named.filter(statusOf).map((reply) => [reply.id, lastText(reply)]));
  async function insist() {
    for (;;) {
      // Its message may still be on the way.
      const mayOvertake = chat.status === "submitted" && stopped.has(chat.lastMessage);
      try {
        const { cancelled } = await (await post(url, options, { read })).json();
        if (cancelled.length || !mayOvertake) return;
      } catch (error) {
        if (isRefusal(error)) throw error;
      }
      await sleep(delayMs);
    }
  }
  const stopping = insist();
  notesOf(chat.id).stopping = stopping.catch(() => {});
  await stopping;
  if (chat.status === "ready" && !isBusy(chat) && !unsent.length) await chat.resumeStream(); // it was waiting for an approval
}

const withoutReply = (messages) => messages.slice(messages.findLastIndex(({ role }) => role !== "user") + 1);

function post(url, options, body) {
  const headers = new Headers(options.headers);
  headers.set("content-type", "application/json");
  return checkedFetch(url, { ...options, headers, method: "POST", body: JSON.stringify(body) });
}
