import { isList, isObject, type JsonObject } from "../../core/json.js";
import { sum } from "../../core/sum.js";
import { sameValue } from "../../core/values.js";
import type { Format } from "../../formats/codec.js";
import { findCertainFormat } from "../../formats/detect.js";
import { openRequest } from "../../formats/request.js";
import { type Incoming, readBatch } from "../../log/incoming.js";
import { extendHash, type Hashing, isSystemMessage, type PathEnd } from "../../log/path-hash.js";
import { EMPTY_PATH } from "../../log/records.js";

/** A whole request, taken apart and copied. */
export interface ResentRequest {
  /** The request's body, with its history emptied. Absent for a bare array. */
  readonly body: JsonObject | undefined;
  /** The detected format. Absent if the request could be in several. */
  readonly format: Format | undefined;
  readonly likelyFormat: Format;
  readonly messages: readonly Incoming[];
}

interface KnownHistory {
  readonly request: ResentRequest;
  /** The format that its paths were hashed in. */
  readonly format: Format | undefined;
  readonly paths: readonly PathEnd[];
  readonly chars: number;
}

const MAX_HISTORIES = 6;

/** About eight million tokens. Past that, the oldest histories go, and one that is larger is hashed each time. */
const MAX_CHARS = 32 * 2 ** 20;

/** The memory that one path's hash takes, in characters. */
const PATH_CHARS = 200;

/** How many messages at the start are the same, by `isSame`. Opening system messages are passed over. */
function countShared(
  known: readonly Incoming[],
  length: number,
  isSame: (one: Incoming, at: number) => boolean,
): number {
  let isPrompt = true;
  const differs = known.findIndex((one, at) => {
    isPrompt &&= isSystemMessage(one.message);
    return at >= length || (!isPrompt && !isSame(one, at));
  });
  return differs < 0 ? known.length : differs;
}

/** The histories that were last resent to one thread, so that only what is new in the next is copied and hashed. */
export class ResentHistories {
  /** The last used first. */
  #known: KnownHistory[] = [];

  get chars(): number {
    return sum(this.#known, ({ chars }) => chars);
  }

  /** Copies a request at the moment of the call, because the caller may change it later. */
  read(input: unknown, givenFormat?: Format): ResentRequest {
    const sign = givenFormat ?? (isList(input) || isObject(input) ? findCertainFormat(input) : undefined);
    const { body, history, historyKey, codec } = openRequest(input, sign);
    // Messages are matched by value, never by identity, because callers edit them in place.
    const isSame = (one: Incoming, at: number): boolean => sameValue(one.message, history[at]);
    const { known, shared } = this.#findBest(({ request }) => request.format === sign, history.length, isSame);
    const same = known?.request.messages
      .slice(0, shared)
      .map((one, at) => (!isSystemMessage(one.message) || isSame(one, at) ? one : undefined));
    const { messages } = readBatch(history, sign, historyKey, same);
    return { body: body && { ...body, [historyKey]: [] }, format: sign, likelyFormat: codec.format, messages };
  }

  /** The path after each message of `request`. */
  hash(request: ResentRequest, format: Format | undefined, hashing: Hashing): readonly PathEnd[] {
    const { messages } = request;
    const best = this.#findBest(
      (known) => known.format === format,
      messages.length,
      (one, at) => one === messages[at],
    );
    const promptLength = best.known?.paths[best.shared - 1]?.promptLength ?? 0;
    const hasPrompt = messages.slice(0, promptLength).every(({ message }) => isSystemMessage(message));
    const paths = best.known?.paths.slice(0, hasPrompt ? best.shared : 0) ?? [];
    const isSucceeded = paths.length > (best.known?.paths.length ?? 0) / 2;
    for (const one of messages.slice(paths.length))
      paths.push(
        extendHash(hashing, paths.at(-1) ?? EMPTY_PATH, { message: one.message, format: one.format ?? format }),
      );

    const chars = sum(messages, (one) => PATH_CHARS + (one.chars ?? 0));
    this.#known = [
      { request: { ...request, body: undefined }, format, paths, chars },
      ...this.#known.filter((one) => !isSucceeded || one !== best.known),
    ];
    while (this.#known.length > MAX_HISTORIES || this.chars > MAX_CHARS) this.#known.pop();
    return paths;
  }

  #findBest(
    isUsable: (known: KnownHistory) => boolean,
    length: number,
    isSame: (one: Incoming, at: number) => boolean,
  ) {
    let best: { known?: KnownHistory; shared: number } = { shared: 0 };
    for (const known of this.#known) {
      if (!isUsable(known) || known.paths.length <= best.shared) continue;
      const shared = countShared(known.request.messages, length, isSame);
      if (shared > best.shared) best = { known, shared };
    }
    return best;
  }
}
