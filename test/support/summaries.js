import { prose } from "./texts.js";
import { chat, watchedThread } from "./threads.js";

/** Turns of about 130 tokens, each of which says its number. */
export const turns = (count, from = 1) =>
  chat(
    Array.from({ length: count }, (_, at) => [
      { user: `Question ${from + at}. ${prose(40, from + at)}` },
      { say: `Answer ${from + at}. ${prose(60, from + at + 500)}` },
    ]).flat(),
  );

/** A summarizer that keeps its requests. By default its summary says which call it was. */
export function recording(answer = (_, number) => ({ text: `- Summary ${number}.` })) {
  const requests = [];
  const summarizer = async (request) => answer(request, requests.push(request));
  return { summarizer, requests };
}

export const wordsAskedIn = ({ system, prompt }) => Number(/at most (\d+) words/.exec(system + prompt)[1]);

/** The notes that a request asks to have condensed, if it does. */
export const notesToCondense = ({ prompt }) => /^<summaries>\n([\s\S]*)\n<\/summaries>/.exec(prompt)?.[1];

/**
 * A summarizer that writes `tokensFor(request)` tokens: by default, all that its words may take. Its notes open with the
 * first and last question that they cover, as in "Q3-9", so `rewrites` can count how often each was condensed.
 */
export function noteTaker(tokensFor = (request) => 2.5 * wordsAskedIn(request) - 3) {
  const rewrites = new Map();
  const recorded = recording((request) => {
    const notes = notesToCondense(request);
    const source = notes ?? request.prompt.slice(request.prompt.indexOf("<transcript>"));
    const numbers = source.match(notes ? /(?<=Q|Q\d+-)\d+/g : /(?<=(Question|Answer) )\d+/g).map(Number);
    const [first, last] = [numbers[0], numbers.at(-1)];
    if (notes) for (let at = first; at <= last; at++) rewrites.set(at, (rewrites.get(at) ?? 0) + 1);
    const text = `Q${first}-${last}${" note".repeat(Math.max(0, tokensFor(request) - 4))}`;
    return { text, usage: { inputTokens: 10, outputTokens: 1 } };
  });
  return { ...recorded, rewrites };
}

/** A summarizer that answers only when it is told to. `called` resolves once it has been asked. */
export function gated() {
  let [markCalled, answer] = [];
  const called = new Promise((resolve) => {
    markCalled = resolve;
  });
  const answered = new Promise((resolve) => {
    answer = resolve;
  });
  const { summarizer, requests } = recording((request) => {
    markCalled(request);
    return answered;
  });
  return { summarizer, requests, called, finish: (text = "- Summary 1.") => answer({ text }) };
}

/** A thread of `messages`, in a memory whose events are kept. */
export async function threadWith(messages, options, { budget = 20_000, ...threadOptions } = {}) {
  const events = [];
  const watched = await watchedThread(
    { budget, ...threadOptions },
    { onEvent: (event) => events.push(event), ...options },
  );
  await watched.thread.append(messages);
  return { ...watched, events };
}

/** Every way in which a summarizer can fail, with words from the error. */
export const FAILURES = [
  ["throws", () => Promise.reject(new Error("Error: stream broke")), "stream broke"],
  ["throws what is no error", () => Promise.reject(null), "null"],
  ["hangs", () => new Promise(() => {}), "no answer"],
  ["returns nothing", () => undefined, "no { text }"],
  ["returns blank text", () => ({ text: " \n" }), "returned nothing"],
  ["is cut off", () => ({ text: "- The user wan", finishReason: "length" }), "length"],
  ["is cut off, in Gemini's words", () => ({ text: "- The user wan", finishReason: "MAX_TOKENS" }), "MAX_TOKENS"],
  ["is cut off, in the AI SDK's words", () => ({ text: "- The", finishReason: { unified: "length" } }), "length"],
  ["is stopped for a reason of its own", () => ({ text: "- The", finishReason: "SPII" }), "SPII"],
  ["calls a tool", () => ({ text: "Let me look.", finishReason: "tool_use" }), "tool_use"],
  [
    "saves too little",
    ({ prompt }) => ({ text: prompt.slice(0, 0.9 * prompt.indexOf("</transcript>")) }),
    /too little|far more/,
  ],
  ["overflows whatever it is sent", () => Promise.reject(new Error("prompt is too long")), /too long|no room/],
];
