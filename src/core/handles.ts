import type { Message, Part } from "./message.js";

/** `#42` for a message, or `#42.2` for one of its several parts. */
export const handleOf = (message: Message, part?: Part): string => part?.handle ?? `#${message.seq}`;

export const partHandle = (seq: number, index: number): string => `#${seq}.${index + 1}`;

export const rangeHandle = (from: number, to: number): string => (from === to ? `#${from}` : `#${from}-${to}`);
