import { isList, isObject, parseJsonAsWritten, toJsonText } from "../core/json.js";
import { oncePer } from "../core/once.js";
import { sum } from "../core/sum.js";
import { isLog, listingShortener, logShortener } from "./lines.js";
import { marker, plainShortener, type Shortener } from "./plain.js";
import { findSizeCap } from "./size-cap.js";
import { findStandouts } from "./standouts.js";

const MARKER_CHARS = 40;

/** An object keeps every key if each value can have this many characters. Otherwise some of its fields are dropped. */
const MIN_VALUE_CHARS = 60;

interface Member {
  /** `"key":` in an object, and nothing in an array. */
  readonly prefix: string;
  readonly value: unknown;
}

function listMembers(value: unknown): Member[] | undefined {
  if (isList(value)) return value.map((item) => ({ prefix: "", value: item }));
  if (!isObject(value)) return undefined;
  return Object.entries(value).map(([key, item]) => ({ prefix: `${JSON.stringify(key)}:`, value: item }));
}

/**
 * Shortens JSON and keeps it valid. It keeps the first and last items, those that stand out, and numbers as they were
 * written.
 */
export function jsonShortener(text: string, handle: string | undefined): Shortener {
  const root = parseJsonAsWritten(text);
  const sizes = new Map<unknown, number>();
  const memberSize = ({ prefix, value }: Member): number => prefix.length + sizeOf(value) + 1;
  const sizeOf = (value: unknown): number => {
    if (typeof value === "string") return value.length + 2;
    if (!isList(value) && !isObject(value)) return toJsonText(value).length;
    const size = sizes.get(value) ?? 2 + sum(listMembers(value) ?? [], memberSize);
    sizes.set(value, size);
    return size;
  };

  const shortenString = (value: string, chars: number): string => {
    const lines = value.split("\n");
    const shorten = isLog(lines) ? logShortener(lines, handle) : listingShortener(lines, handle);
    return JSON.stringify((shorten ?? plainShortener(value, handle))(chars));
  };

  const standoutsIn = oncePer((container: object) =>
    findStandouts(Object.values(container).map((item) => toJsonText(item))),
  );

  /**
   * The indexes of as many members as fit: the first and last, those that stand out, and then more from each end in
   * turn.
   */
  const choose = (members: readonly Member[], standouts: readonly number[], chars: number): number[] => {
    const chosen = new Set<number>();
    let used = MARKER_CHARS;
    const take = (at: number, extraChars: number, maxChars: number): boolean => {
      const member = members[at];
      if (!member || chosen.has(at)) return true;
      if (used + memberSize(member) + extraChars > maxChars) return false;
      used += memberSize(member) + extraChars;
      chosen.add(at);
      return true;
    };
    const forEnds = chars < 2 * MARKER_CHARS ? chars : Number.POSITIVE_INFINITY;
    if (take(0, 0, forEnds)) take(members.length - 1, 0, forEnds);
    standouts.every((at) => take(at, MARKER_CHARS, chars));
    for (let step = 1; step < members.length / 2 && chosen.size > 0; step++)
      if (!take(step, 0, chars) || !take(members.length - 1 - step, 0, chars)) break;
    return [...chosen].sort((a, b) => a - b);
  };

  const shorten = (value: unknown, chars: number): string => {
    if (sizeOf(value) <= Math.max(chars, MARKER_CHARS)) return toJsonText(value);
    if (typeof value === "string") return shortenString(value, chars);
    const members = listMembers(value);
    if (!members) return toJsonText(value);

    const keepsAll =
      isObject(value) &&
      sum(members, (member) => Math.min(memberSize(member), member.prefix.length + MIN_VALUE_CHARS)) <= chars;
    const chosen = keepsAll ? [...members.keys()] : choose(members, standoutsIn(Object(value)), chars);
    const gapsBefore = [...chosen, members.length].map((at, index) => at - (chosen[index - 1] ?? -1) - 1);
    const kept = chosen.flatMap((at) => members[at] ?? []);
    const pieces = kept.map((member) => ({ size: memberSize(member), floor: 0 }));
    const level = findSizeCap(pieces, chars - gapsBefore.filter(Boolean).length * MARKER_CHARS);
    let gaps = 0;
    const inner = gapsBefore
      .flatMap((missing, index) => {
        const member = kept[index];
        const written = member ? [member.prefix + shorten(member.value, level - member.prefix.length - 1)] : [];
        if (missing === 0) return written;
        const note = JSON.stringify(marker(missing, isList(value) ? "item" : "field", handle));
        // Each gap in an object needs a key of its own.
        return [isList(value) ? note : `"${"…".repeat(++gaps)}":${note}`, ...written];
      })
      .join(",");
    return isList(value) ? `[${inner}]` : `{${inner}}`;
  };
  return (chars) => shorten(root, chars);
}
