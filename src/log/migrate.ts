// Turns a thread of format 1 into one of format 2, in one write. No other module knows format 1.
//
// Format 1 kept only the live path, as a chain of `rewind` records. The parent of an abandoned message that none of them
// names is found by its `chain`, which is the hash of its parent's chain and its own content.
import * as z from "zod";
import { ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import { REPORTED_USAGE } from "../request/drift.js";
import type { Store } from "../stores/store.js";
import { storeKey } from "../stores/store-key.js";
import { extendPath, writeMessage } from "./add-messages.js";
import { Draft, makeSalt, writeDraft } from "./draft.js";
import { decode, encode } from "./encoding.js";
import { extendHash, hashText, identityText, pathName } from "./path-hash.js";
import {
  EMPTY_PATH,
  HEAD,
  type Head,
  LANES,
  NUMBER,
  newestSeq,
  PLACE,
  type Place,
  SETTINGS,
  THREAD_FORMAT,
} from "./records.js";

const whole = z.int().min(0);
const RUN = z.object({ from: whole, to: whole, before: NUMBER.optional() });

/** Its live messages are the seqs from `branch.from` to the newest, after those of the rewind record `before`. */
const POSITION = PLACE.pick({
  body: true,
  checkpoint: true,
  summary: true,
  archived: true,
  ceiling: true,
  thinking: true,
}).extend({
  settings: SETTINGS,
  branch: RUN.omit({ to: true }).extend({ count: whole }),
  anchor: REPORTED_USAGE.optional(),
});

const OLD_HEAD = HEAD.omit({ salt: true, version: true, epoch: true, place: true }).extend({
  ...POSITION.shape,
  origin: NUMBER.optional(),
});
const OLD_MESSAGE = LANES.message.omit({ parent: true, branch: true, hash: true }).extend({ chain: z.string() });
const OLD_SNAPSHOT = LANES.snapshot.omit({ lastSeq: true, settings: true, place: true }).extend({ position: POSITION });

type OldHead = z.infer<typeof OLD_HEAD>;
type Position = z.infer<typeof POSITION>;
type OldRun = z.infer<typeof RUN>;

export const parseOldHead = (value: unknown): OldHead => OLD_HEAD.parse(value);

/** The head of a thread that is not migrated yet. It has all that a listing shows, and no path. */
export function withoutPath(old: OldHead): Head {
  const place = { path: { ...EMPTY_PATH, count: old.branch.count }, updatedAt: old.updatedAt };
  return HEAD.parse({ ...old, formatVersion: THREAD_FORMAT, salt: "", version: newestSeq(old), epoch: 0, place });
}

const PAGE_SIZE = 256;

const upTo = (last = 0, first = 1): number[] => Array.from({ length: last - first + 1 }, (_, at) => first + at);

/** Yields `undefined` for a damaged record. That is left as it is, so that it fails only what reads it, as it did before. */
async function* readLane<T>(
  store: Store,
  { id, life }: OldHead,
  lane: string,
  numbers: readonly number[],
  schema: z.ZodType<T>,
): AsyncGenerator<[number, T | undefined]> {
  const parse = (text = ""): T | undefined => {
    try {
      return schema.parse(decode(text));
    } catch {
      return undefined;
    }
  };
  for (let from = 0; from < numbers.length; from += PAGE_SIZE) {
    const page = numbers.slice(from, from + PAGE_SIZE);
    const texts = await store.readRecords(
      storeKey(id),
      page.map((number) => `${life}/${lane}/${number}`),
    );
    for (const [at, number] of page.entries()) yield [number, parse(texts[at])];
  }
}

async function readWholeLane<T>(
  store: Store,
  old: OldHead,
  lane: string,
  schema: z.ZodType<T>,
): Promise<Map<number, T>> {
  const records = new Map<number, T>();
  for await (const [number, record] of readLane(store, old, lane, upTo(old.counts[lane]), schema))
    if (record) records.set(number, record);
  return records;
}

/** The runs of the path that ends with `last`, newest first. `undefined` if one of their records is damaged. */
function listRuns(last: OldRun, rewinds: ReadonlyMap<number, OldRun>): OldRun[] | undefined {
  const runs = last.from <= last.to ? [last] : [];
  for (let next = last.before; next !== undefined; ) {
    const run = rewinds.get(next);
    if (!run || (run.before ?? 0) >= next) return undefined;
    runs.push(run);
    next = run.before;
  }
  return runs;
}

interface Node extends Pick<Place, "path" | "updatedAt" | "checkpoint" | "summary"> {
  readonly branch: number;
  readonly chain: string | undefined;
}

/** Rewrites each message with its place in the tree. Returns those places, and the tip of each branch. */
async function buildTree(
  store: Store,
  old: OldHead,
  draft: Draft,
  seqs: readonly number[],
  runs: readonly OldRun[],
  rewinds: ReadonlyMap<number, OldRun>,
) {
  const byLastSeq = async (lane: string, schema: z.ZodType<number>) =>
    new Map([...(await readWholeLane(store, old, lane, schema))].map(([number, seq]) => [seq, number]));
  const checkpoints = await byLastSeq(
    "checkpoint",
    z.object({ through: whole }).transform(({ through }) => through),
  );
  const summaries = await byLastSeq(
    "summary",
    z.object({ to: whole }).transform(({ to }) => to),
  );
  const parents = new Map(
    runs.filter(({ from, to }) => from <= to).map(({ from, before = 0 }) => [from, rewinds.get(before)?.to ?? 0]),
  );
  const forks = [...new Set([...rewinds.values()].map(({ to }) => to))].sort((a, b) => a - b);
  const [nodes, tips] = [new Map<number, Node>(), new Map<number, number>()];

  for await (const [seq, found] of readLane(store, old, "message", seqs, OLD_MESSAGE)) {
    const record = found?.seq === seq ? found : undefined;
    const identity = record && identityText(record);
    const isParent = (other: number): boolean =>
      !record || (other < seq && hashText("", (nodes.get(other)?.chain ?? "") + identity) === record.chain);
    const parent = parents.get(seq) ?? [seq - 1, 0].find(isParent) ?? forks.findLast(isParent) ?? seq - 1;
    const before = nodes.get(parent);
    const branch = before && tips.get(before.branch) === parent ? before.branch : draft.takeNumber("branch");
    const end = extendHash(draft.head, before?.path ?? EMPTY_PATH, record ?? { message: { damaged: seq } });
    nodes.set(seq, {
      path: extendPath(draft, before?.path ?? EMPTY_PATH, seq, end),
      branch,
      chain: record?.chain,
      updatedAt: Math.min(record?.at ?? old.updatedAt, old.updatedAt),
      checkpoint: checkpoints.get(seq) ?? before?.checkpoint,
      summary: summaries.get(seq) ?? before?.summary,
    });
    tips.set(branch, seq);
    if (!record) continue;
    // The old hash has no salt, so it would let an erased message be guessed.
    const { chain: _, ...content } = record;
    writeMessage(draft, { parent: before ? parent : 0, branch, hash: end.hash, ...content });
    draft.records.set(pathName(end.hash), String(seq));
  }
  return { nodes, tips };
}

/** A binding past the newest message was made for a request with a tail, whose reply must lose its thinking too. */
export const upgradeThinking = (thinking: Place["thinking"], lastSeq: number): Place["thinking"] =>
  thinking && thinking.after > lastSeq ? { after: lastSeq, prefix: "" } : thinking;

/** Returns the new head, or `undefined` if another process wrote first. */
export async function migrateThread(store: Store, old: OldHead): Promise<Head | undefined> {
  const rewinds = await readWholeLane(store, old, "rewind", RUN);
  const snapshots = await readWholeLane(store, old, "snapshot", OLD_SNAPSHOT);
  const live = listRuns({ ...old.branch, to: newestSeq(old) }, rewinds);
  const origin = old.origin === undefined ? undefined : snapshots.get(old.origin);
  const copied = origin ? listRuns({ ...origin.position.branch, to: origin.version }, rewinds) : [];
  if (!live || !copied || (old.origin && !origin)) {
    if ((await store.readHead(storeKey(old.id))) === undefined) return undefined;
    throw new ThreadfoldError(
      "store_damaged",
      `A rewind or snapshot record of the thread ${quoted(old.id)} is damaged. Restore it from a backup.`,
    );
  }

  const { rewind: _, ...counts } = old.counts;
  const draft = new Draft({
    ...withoutPath(old),
    counts,
    salt: makeSalt(),
    copied: origin && { tip: copied[0]?.to ?? 0, through: origin.version },
  });
  const seqs = [
    ...copied.toReversed().flatMap(({ from, to }) => upTo(to, from)),
    ...upTo(newestSeq(old), (origin?.version ?? 0) + 1),
  ];
  const ends = [...snapshots.values()].map(({ position, version }) => ({ ...position.branch, to: version }));
  const { nodes, tips } = await buildTree(store, old, draft, seqs, [...rewinds.values(), ...ends, ...live], rewinds);

  const { budget, window, model, format } = old.settings;
  for (const [branch, tip] of tips) {
    const { path = EMPTY_PATH, updatedAt, checkpoint, summary } = nodes.get(tip) ?? {};
    // Nothing says what its thinking was produced under, so none of it is sent.
    const place = {
      path,
      branch,
      updatedAt,
      body: old.body,
      checkpoint,
      summary,
      thinking: { after: tip, prefix: "" },
    };
    draft.records.set(`branch/${branch}`, encode({ tip, count: path.count, updatedAt }));
    draft.records.set(
      `place/${tip}`,
      encode({ place, settings: { budget, window, model, format }, lastSeq: newestSeq(old) }),
    );
  }
  const toPlace = (position: Position, tip: number, lastSeq: number): Place => {
    const { body, checkpoint, summary, archived, ceiling, anchor: usage, thinking } = position;
    const { path = EMPTY_PATH, branch = 0, updatedAt = old.updatedAt } = nodes.get(tip) ?? {};
    const decided = {
      body,
      checkpoint,
      summary,
      archived,
      usage,
      ceiling,
      thinking: upgradeThinking(thinking, lastSeq),
    };
    return { path, branch: tips.get(branch) === tip ? branch : undefined, updatedAt, ...decided };
  };
  for (const [number, { position, ...about }] of snapshots) {
    const runs = listRuns({ ...position.branch, to: about.version }, rewinds);
    const place = runs && toPlace(position, runs[0]?.to ?? 0, about.version);
    if (place)
      draft.records.set(
        `snapshot/${number}`,
        encode({ ...about, lastSeq: about.version, settings: position.settings, place }),
      );
  }
  draft.set({ place: toPlace(old, live[0]?.to ?? 0, newestSeq(old)), sharedBody: old.body });
  return writeDraft(store, draft, old.revision);
}
