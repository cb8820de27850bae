// What a user can ask, as entries for the outbox. Each request names what it is `about`, so it does
// no harm if it arrives twice, or long after the chat has moved on.

import { newId } from "./dom.js";

const entry = (chat, kind, about, url, body) => ({
  id: kind === "message" ? about[0] : newId(),
  chat,
  kind,
  about,
  url,
  body: body && { id: chat, ...body },
});

export const routeOf = (chat) => `api/chat/${encodeURIComponent(chat)}`;

// By the last message that it has seen, the server can tell if its chat has been deleted since.
export function message(chat, parts, id = newId(), lastSeenId = undefined) {
  const body = { trigger: "submit-message", lastSeenId, message: { id, role: "user", parts } };
  return entry(chat, "message", [id], "api/chat", body);
}

export function decision(chat, reply, approval) {
  const parts = [{ state: "approval-responded", approval }];
  return entry(chat, "decision", [reply], "api/chat", { message: { id: reply, role: "assistant", parts } });
}

export const approvalOf = (decision) => decision.body.message.parts[0].approval;

// It is about the question, whose id the new reply will answer to.
export function retry(chat, reply, question) {
  const body = { trigger: "regenerate-message", messageId: reply };
  return entry(chat, "retry", [question], "api/chat?rewind=false", body);
}

// With how far each reply had been read, since a recovery may replace its text before this arrives.
export function stop(chat, messages, read = {}) {
  const query = new URLSearchParams(messages.map((id) => ["message", id]));
  return entry(chat, "stop", messages, `${routeOf(chat)}/cancel?${query}`, { read });
}

// The first page kept one request for each chat in sessionStorage, as {url, body}.
export function fromFirstFormat(chat, { url, body }) {
  if (url === `${routeOf(chat)}/cancel`) return stop(chat, []);
  if (url !== "api/chat") return null;
  if (body.messageId) return retry(chat, body.messageId, body.messageId);
  const { id, role, parts } = body.message;
  return role === "user" ? message(chat, parts, id) : decision(chat, id, parts[0].approval);
}
