import type { Message, Part } from "./message.js";

/** `#42` for a message, or `#42.2` for one part of a message that has several. */
export const handleOf = (message: Message, part?: Part): string => part?.handle ?? `#${message.seq}`;

export const partHandle = (seq: number, index: number): string => `#${seq}.${index + 1}`;

export const rangeHandle = (from: number, to: number): string => (from === to ? `#${from}` : `#${from}-${to}`);

/** The range of seqs that a handle names, and the index of a part if it names one. */
export interface Span {
  readonly from: number;
  readonly to: number;
  readonly partIndex?: number;
}

/** Accepts a missing `#`, or a second one after the dash, because models and shells produce both. */
const HANDLE = /^#?([1-9]\d{0,14})(?:\.([1-9]\d{0,8})|[-–]#?([1-9]\d{0,14}))?$/;

export function parseHandle(handle: string): Span | undefined {
  const [, from, part, to = from] = HANDLE.exec(handle.trim()) ?? [];
  if (!(Number(from) <= Number(to))) return undefined;
  return { from: Number(from), to: Number(to), partIndex: part === undefined ? undefined : Number(part) - 1 };
}

/** Whether `handle` names the message `seq`, a part of it, or a range that it is in. */
export function covers(handle: string, seq: number): boolean {
  const span = parseHandle(handle);
  return span !== undefined && span.from <= seq && seq <= span.to;
}
