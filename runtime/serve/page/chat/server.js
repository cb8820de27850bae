// Requests, and what their failures mean.

const SILENCE_MS = 45_000; // several keep-alives: a dead connection may never say so
const SLOWEST_BYTES_A_MS = 10;
const PASSING = [401, 408, 429]; // with these, as with a 5xx, the same request may yet succeed
const OURS = /^(application\/json|text\/event-stream)/; // a proxy's sign-in page is a 200 too
const AWAY = "The server cannot be reached.";

// These refusals are written for programmers, and name turns and calls by id. None is shown as it is.
const IN_OUR_WORDS = {
  404: [[/deleted/, "It has been deleted."], [/^/, "It is no longer in the chat."]],
  409: [
    [/approved already/, "It was approved already."],
    [/denied already/, "It was denied already."],
    [/time is up/, "The time to decide had run out."],
    [/takes no decision/, "The request had been closed."],
    [/is busy|queue is/, "The chat is still busy with an earlier message."],
    [/deleted/, "The chat has been deleted."],
    [/^/, "The chat has moved on."],
  ],
};

const always = { "content-type": "application/json" };

export class Failure extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
    this.isFinal = status >= 400 && status < 500 && !PASSING.includes(status);
  }
}

export const backoffMs = (failures, longestMs = 3000) => Math.min(250 * 2 ** failures, longestMs);
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function request(url, { method, body, signal, headers } = {}) {
  signal ??= AbortSignal.timeout(SILENCE_MS + Math.ceil((body?.length ?? 0) / SLOWEST_BYTES_A_MS));
  const response = await fetch(url, { method, headers: { ...always, ...headers }, body, signal }).catch(away);
  const type = response.headers.get("content-type") ?? "";
  if (response.ok && OURS.test(type)) return response;
  if (!response.ok && type.startsWith("text/plain")) {
    const why = await response.text().catch(away);
    const [, ours] = IN_OUR_WORDS[response.status]?.find(([pattern]) => pattern.test(why)) ?? [];
    throw new Failure(ours ?? why.charAt(0).toUpperCase() + why.slice(1), response.status);
  }
  throw new Failure(`Something in the server's place answered ${response.status}.`, response.status);
}

export const json = async (url, options) => (await request(url, options)).json().catch(away);

// Waits until the server has named the caller. From then on it refuses this page to any other.
export async function openSession(onTrouble) {
  for (let failures = 0; ; failures++) {
    try {
      const session = await json("chat/session");
      always["turnproof-caller"] = session.caller;
      return session;
    } catch (failure) {
      onTrouble(failure.message);
      await sleep(backoffMs(failures));
    }
  }
}

// The events of one stream after another, each going on where the last ended. This ends by throwing.
export async function* events(url, signal) {
  for (let place = ""; ; ) place = yield* oneStream(url, signal, { "last-event-id": place });
}

async function* oneStream(url, signal, headers) {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(), SILENCE_MS);
  let timer = watch();
  try {
    const response = await request(url, { headers, signal: AbortSignal.any([signal, silence.signal]) });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let place;
    for (let begun = "", read; !(read = await reader.read().catch(away)).done; ) {
      clearTimeout(timer);
      timer = watch();
      const lines = read.value.split("\n");
      lines[0] = begun + lines[0];
      begun = lines.pop();
      for (const line of lines) {
        if (line.startsWith("id: ")) place = line.slice(4);
        if (line.startsWith("data: {")) yield JSON.parse(line.slice(6));
      }
    }
    return place ?? away();
  } finally {
    clearTimeout(timer);
    silence.abort();
  }
}

function away() {
  throw new Failure(AWAY);
}
