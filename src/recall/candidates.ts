import type { Message, Role } from "../core/message.js";
import { sum } from "../core/sum.js";
import type { Term } from "../search/index-terms.js";
import type { Matches, Ranked, TermWeights } from "../search/rank.js";
import { findSpeaker, listSentences, type Sentence, type Speaker, termsBySentence } from "./sentences.js";
import type { RecallSource } from "./source.js";
import { type Steps, waitForAll } from "./steps.js";

/** Locates a message. `source` is 0 for the request's own history. */
export type Address = Pick<Ranked, "source" | "seq">;

/** A sentence of a loaded message. There is exactly one object for each, so candidates can be compared by identity. */
export interface Candidate extends Address {
  readonly message: Message;
  readonly sentence: Sentence;
  /** Its index among the message's sentences. */
  readonly index: number;
}

export const weighMatch = (terms: Iterable<Term>, weights: TermWeights): number =>
  sum(terms, (term) => weights.get(term) ?? 0);

/** Reads messages from the sources for one recall, and caches them so that each is read only once. */
export class Reader {
  readonly #sources: readonly RecallSource[];
  readonly #read: Map<number, readonly Candidate[]>[];
  readonly #messages: Map<number, Message>[];

  constructor(sources: readonly RecallSource[]) {
    this.#sources = sources;
    this.#read = sources.map(() => new Map());
    this.#messages = sources.map(() => new Map());
  }

  /** The address of the message that is `distance` after this one. Its seq is 0 if there is none. */
  beside({ source, seq }: Address, distance: number): Address {
    const line = this.#sources[source]?.line;
    return { source, seq: line?.seqAt(line.positionOf(seq) + distance) ?? 0 };
  }

  /** The postings that each source has for `terms`. */
  *find(terms: readonly Term[], limit: number): Steps<Matches[]> {
    const found = yield* waitForAll(this.#sources.map((source) => (terms.length > 0 ? source.find(terms, limit) : [])));
    return this.#sources.map(({ line }, at) => ({ line, postings: found[at] ?? [] }));
  }

  *load(addresses: readonly Address[]): Steps<void> {
    const found = yield* waitForAll(
      this.#sources.map((one, at) => {
        const wanted = addresses.filter(({ source, seq }) => source === at && seq > 0 && !this.#messages[at]?.has(seq));
        return wanted.length > 0 ? one.read([...new Set(wanted.map(({ seq }) => seq))]) : [];
      }),
    );
    for (const [source, messages] of found.entries())
      for (const message of messages) this.#messages[source]?.set(message.seq, message);
  }

  role({ source, seq }: Address): Role | undefined {
    return this.#messages[source]?.get(seq)?.role;
  }

  /** The sentences of a message, or none if it has not been loaded. */
  sentences({ source, seq }: Address): readonly Candidate[] {
    const [known, message] = [this.#read[source]?.get(seq), this.#messages[source]?.get(seq)];
    if (known || !message) return known ?? [];
    const all = listSentences(message).map((sentence, index) => ({ source, seq, message, sentence, index }));
    this.#read[source]?.set(seq, all);
    return all;
  }

  /** Who wrote `candidate`. The previous message must have been loaded. */
  speaker(candidate: Candidate): Speaker {
    const { source, seq } = this.beside(candidate, -1);
    return findSpeaker(candidate.message, candidate.sentence, this.#messages[source]?.get(seq));
  }

  /** Maps each sentence of a message that has any `wanted` term to the wanted terms that it has. */
  match(address: Address, wanted: TermWeights): Map<Candidate, Set<Term>> {
    const [all, found] = [this.sentences(address), new Map<Candidate, Set<Term>>()];
    const { terms, ends } = all[0] ? termsBySentence(all[0].message) : { terms: [], ends: [] };
    let at = 0;
    for (const candidate of all)
      for (const end = ends[candidate.index] ?? 0; at < end; at++) {
        const term = terms[at] ?? 0;
        if (wanted.has(term)) found.set(candidate, (found.get(candidate) ?? new Set<Term>()).add(term));
      }
    return found;
  }
}
