/** A direction, in one byte for each dimension. Only cosines are taken, so its scale is not kept. */
export type Vector = Int8Array;

/** Which model made a vector. */
export interface Model {
  readonly name: string | undefined;
  /** The model's vector for a fixed text. */
  readonly probe: Vector;
}

export interface QueryVector {
  readonly vector: Vector;
  readonly model: Model;
}

/** A quantized model's answer varies a little with the rest of its batch. Unrelated models are near 0. */
const SAME_MODEL_COSINE = 0.95;

export function quantize(numbers: readonly number[]): Vector {
  const largest = numbers.reduce((most, number) => Math.max(most, Math.abs(number)), 0);
  return Int8Array.from(numbers, (number) => (largest === 0 ? 0 : Math.round((number / largest) * 127)));
}

/** The dot product of `a` and the vector that starts at `offset` in `b`. */
export function dot(a: Vector, b: Vector, offset = 0): number {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += (a[at] ?? 0) * (b[offset + at] ?? 0);
  return total;
}

export const norm = (vector: Vector): number => Math.sqrt(dot(vector, vector));

/** It is 0 if either has no direction. */
export const cosine = (a: Vector, b: Vector): number => dot(a, b) / (norm(a) * norm(b) || 1);

export function isSameModel(a: Model, b: Model): boolean {
  if (a.name !== undefined && b.name !== undefined && a.name !== b.name) return false;
  if (a.probe.length !== b.probe.length) return false;
  return cosine(a.probe, b.probe) >= SAME_MODEL_COSINE || norm(a.probe) + norm(b.probe) === 0;
}

export const encodeVector = ({ buffer, byteOffset, length }: Vector): string =>
  Buffer.from(buffer, byteOffset, length).toString("base64");

export function decodeVector(text: string): Vector {
  const { buffer, byteOffset, length } = Buffer.from(text, "base64");
  return new Int8Array(buffer, byteOffset, length);
}
