import { sum } from "../core/sum.js";
import { randomText, randomUUID } from "../platform/crypto.js";
import type { Store } from "../stores/store.js";
import { storeKey } from "../stores/store-key.js";
import { encode } from "./encoding.js";
import { checkRecallScope, DEFAULT_PROJECT } from "./projects.js";
import {
  EMPTY_PATH,
  type Head,
  type Lane,
  newestSeq,
  type Place,
  type RecordOf,
  type Settings,
  THREAD_FORMAT,
  tipAt,
} from "./records.js";

let lastOrder = 0;

/** Microseconds since 1970, but never the same twice, so that two updates in one millisecond are listed in order. */
function nextOrder(): number {
  lastOrder = Math.max(Date.now() * 1000, lastOrder + 1);
  return lastOrder;
}

export const makeSalt = (): string => randomText(16, "base64url");

/** One change to a thread, while it is being built. It is stored atomically. */
export class Draft {
  #head: Head;
  readonly #base: Head;
  readonly records = new Map<string, string>();

  constructor(head: Head) {
    this.#base = this.#head = head;
  }

  get head(): Head {
    return this.#head;
  }

  get place(): Place {
    return this.#head.place;
  }

  get tip(): number {
    return tipAt(this.place);
  }

  get isEmpty(): boolean {
    const before = new Map(Object.entries(this.#base));
    return this.records.size === 0 && Object.entries(this.#head).every(([key, value]) => value === before.get(key));
  }

  /** The size of its records. */
  get chars(): number {
    return sum(this.records.values(), (text) => text.length);
  }

  set(changes: Partial<Head>): void {
    this.#head = { ...this.#head, ...changes };
  }

  setPlace(changes: Partial<Place>): void {
    this.set({ place: { ...this.place, ...changes } });
  }

  /** Takes the next number of a lane, or of the branches, updates, children or passed replies. */
  takeNumber(series: Lane | "branch" | "update" | "child" | "reply"): number {
    const number = (this.#head.counts[series] ?? 0) + 1;
    this.set({ counts: { ...this.#head.counts, [series]: number } });
    return number;
  }

  /** Adds a record to the end of its lane, and returns its number. */
  add<L extends Lane>(lane: L, record: RecordOf<L>): number {
    const number = this.takeNumber(lane);
    this.records.set(`${lane}/${number}`, encode(record));
    return number;
  }

  /** A write raises the version by the number of its messages, or by one if it only changes the current branch. */
  raiseVersion(): void {
    this.set({ version: this.#base.version + Math.max(1, newestSeq(this.#head) - newestSeq(this.#base)) });
  }

  /** Moves the thread to the top of the list. */
  touch(): void {
    this.set({ updatedAt: Date.now(), order: nextOrder() });
  }

  renewExpiry(): void {
    const { ttlSeconds } = this.#head.settings;
    this.set({ expiresAt: ttlSeconds === undefined ? undefined : Math.ceil(Date.now() + ttlSeconds * 1000) });
  }
}

/** An empty thread, not yet stored. */
export function draftThread(id: string, project = DEFAULT_PROJECT, settings: Settings = {}): Draft {
  const now = Date.now();
  const draft = new Draft({
    formatVersion: THREAD_FORMAT,
    id,
    project,
    life: randomText(9, "base64url"),
    salt: makeSalt(),
    revision: "",
    version: 0,
    epoch: 0,
    createdAt: now,
    updatedAt: now,
    order: nextOrder(),
    counts: {},
    settings,
    place: { path: EMPTY_PATH, updatedAt: now },
  });
  draft.renewExpiry();
  return draft;
}

/** Stores `draft` if the thread still has the revision `expected`, and returns the head that it then has. */
export async function writeDraft(store: Store, draft: Draft, expected: string | undefined): Promise<Head | undefined> {
  checkRecallScope(draft.head);
  const head = { ...draft.head, revision: randomUUID() };
  const { id, life, revision, order, expiresAt } = head;
  const records = new Map([...draft.records].map(([name, text]) => [`${life}/${name}`, text]));
  const write = { expected, revision, head: encode(head), records, project: storeKey(head.project), order, expiresAt };
  return (await store.write(storeKey(id), write)) ? head : undefined;
}
