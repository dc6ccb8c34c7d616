// A thread's vectors are records of its own, so they are written against its revision, and go when it goes.
import * as z from "zod";
import { tryParseJson } from "../core/json.js";
import type { Draft } from "../log/draft.js";
import type { Log } from "../log/log.js";
import { whole } from "../log/schemas/values.js";
import { decodeVector, encodeVector, isSameModel, type Model, norm, type Vector } from "./vector.js";

const STATE_NAME = "vectors";
const STATE = z.object({
  /** Every erasure up to this epoch has had its vectors removed. */
  epoch: whole,
  /**
   * Each vector record has this model's `id`, so vectors from an earlier model are ignored until they are overwritten.
   */
  model: z.object({ id: z.string(), name: z.string().optional(), probe: z.base64() }).optional(),
  /** No later message has a vector from the model. */
  newest: whole,
  /** Every message up to this seq is settled: it has a vector, has no text to embed, or has been refused too often. */
  settled: whole,
  /** Every message up to this one has its row in pgvector. */
  copied: whole,
});

type VectorState = z.infer<typeof STATE>;
export type StoredModel = Model & { readonly id: string };

export const NO_VECTORS: VectorState = { epoch: 0, newest: 0, settled: 0, copied: 0 };

const ENTRY = z.object({ model: z.string(), vector: z.string().optional(), refusals: whole.optional() });

/** What is known of one message. Without a vector or refusals, it has nothing to embed. */
export interface Entry {
  readonly vector?: Vector;
  readonly refusals?: number;
}

/** After this many, a message is left to be found by its words. */
const MAX_REFUSALS = 3;

/** Whether the message needs no more work. */
export const isSettled = (entry: Entry | undefined): entry is Entry =>
  entry !== undefined && (entry.refusals ?? MAX_REFUSALS) >= MAX_REFUSALS;

export const entryName = (seq: number): string => `vector/${seq}`;

/** `undefined` for a thread that has never had a vector. If the record is damaged, any message may still have one. */
export async function readState(log: Log): Promise<VectorState | undefined> {
  const [text] = await log.texts([STATE_NAME]);
  return text === undefined ? undefined : (STATE.safeParse(tryParseJson(text)).data ?? NO_VECTORS);
}

export function writeState(draft: Draft, state: VectorState): void {
  draft.records.set(STATE_NAME, JSON.stringify(state));
}

/** The model of the thread's vectors, if it is `wanted`. */
export function matchModel(state: VectorState | undefined, wanted: Model | undefined): StoredModel | undefined {
  const stored = state?.model && { id: state.model.id, name: state.model.name, probe: decodeVector(state.model.probe) };
  return stored && wanted && isSameModel(stored, wanted) ? stored : undefined;
}

/** One that is missing, erased, damaged or from another model is `undefined`. */
export async function readEntries(
  log: Log,
  model: StoredModel,
  seqs: readonly number[],
): Promise<(Entry | undefined)[]> {
  return (await log.cached(seqs.map(entryName), ENTRY)).map((record) => {
    if (record?.model !== model.id) return undefined;
    if (record.vector === undefined) return { refusals: record.refusals };
    const vector = decodeVector(record.vector);
    return vector.length === model.probe.length ? { vector } : undefined;
  });
}

/** A vector of zeros is close to nothing, so it is not kept. */
export function writeEntry(draft: Draft, model: StoredModel, seq: number, { vector, refusals }: Entry): void {
  const text = vector && norm(vector) > 0 ? encodeVector(vector) : undefined;
  draft.records.set(entryName(seq), JSON.stringify({ model: model.id, vector: text, refusals }));
}
