import { isList } from "../core/json.js";
import { formatCount, plural } from "../core/text.js";

/** Something that was wrong with an embedder's answer. Its message quotes no text, so an event may repeat it. */
export class EmbedderFault extends Error {}

/** The most that pgvector stores, and four times the size of any model in common use. */
const MAX_DIMENSIONS = 16_000;

/** Local runtimes return typed arrays. */
function readVector(value: unknown): number[] {
  const isTyped = value instanceof Float32Array || value instanceof Float64Array;
  const items: unknown[] = isTyped || isList(value) ? Array.from<unknown>(value) : [];
  if (items.length === 0 || !items.every((item): item is number => Number.isFinite(item)))
    throw new EmbedderFault("a vector is not an array of finite numbers");
  if (items.length > MAX_DIMENSIONS)
    throw new EmbedderFault(`a vector has more than ${formatCount(MAX_DIMENSIONS)} numbers`);
  return items;
}

/** Throws unless `answer` is `count` vectors of one length. */
export function checkVectors(answer: unknown, count: number): number[][] {
  if (!isList(answer)) throw new EmbedderFault("its answer is not an array of vectors");
  if (answer.length !== count)
    throw new EmbedderFault(`it returned ${plural(answer.length, "vector")} for ${plural(count, "text")}`);
  const vectors = Array.from(answer, readVector);
  if (vectors.some(({ length }) => length !== vectors[0]?.length))
    throw new EmbedderFault("its vectors differ in length");
  return vectors;
}
