import { isList, isObject, parseJsonAsWritten, toJsonText } from "../core/json.js";
import { sum } from "../core/sum.js";
import { isLog, logShortener } from "./lines.js";
import { marker, plainShortener, type Shortener } from "./plain.js";
import { waterLevel } from "./water-level.js";

const MARKER_CHARS = 40;

/** An object keeps every key if each value can have this much. Below that, only its first and last stay. */
const MIN_VALUE_CHARS = 60;

interface Member {
  /** `"key":` in an object, and nothing in an array. */
  readonly prefix: string;
  readonly value: unknown;
}

function membersOf(value: unknown): Member[] | undefined {
  if (isList(value)) return value.map((item) => ({ prefix: "", value: item }));
  if (!isObject(value)) return undefined;
  return Object.entries(value).map(([key, item]) => ({ prefix: `${JSON.stringify(key)}:`, value: item }));
}

/** Keeps JSON valid, with its first and last items and its numbers as they were written. */
export function jsonShortener(text: string, handle: string | undefined): Shortener {
  const root = parseJsonAsWritten(text);
  const sizes = new Map<unknown, number>();
  const memberSize = ({ prefix, value }: Member): number => prefix.length + sizeOf(value) + 1;
  const sizeOf = (value: unknown): number => {
    if (typeof value === "string") return value.length + 2;
    if (!isList(value) && !isObject(value)) return toJsonText(value).length;
    const size = sizes.get(value) ?? 2 + sum(membersOf(value) ?? [], memberSize);
    sizes.set(value, size);
    return size;
  };

  const shortenString = (value: string, chars: number): string => {
    const lines = value.split("\n");
    return JSON.stringify((isLog(lines) ? logShortener(lines, handle) : plainShortener(value, handle))(chars));
  };

  /** As many members as fit, taken from each end in turn. */
  const ends = (members: readonly Member[], chars: number): [Member[], Member[]] => {
    const [first, last]: [Member[], Member[]] = [[], []];
    let used = MARKER_CHARS;
    for (let taken = 0; taken < members.length; taken++) {
      const member = members[taken % 2 ? members.length - 1 - last.length : first.length];
      used += member ? memberSize(member) : 0;
      if (!member || (used > chars && (taken >= 2 || chars < 2 * MARKER_CHARS))) break;
      (taken % 2 ? last : first).push(member);
    }
    return [first, last.reverse()];
  };

  const shorten = (value: unknown, chars: number): string => {
    if (sizeOf(value) <= Math.max(chars, MARKER_CHARS)) return toJsonText(value);
    if (typeof value === "string") return shortenString(value, chars);
    const members = membersOf(value);
    if (!members) return toJsonText(value);

    const keepsAll =
      isObject(value) &&
      sum(members, (member) => Math.min(memberSize(member), member.prefix.length + MIN_VALUE_CHARS)) <= chars;
    const [first, last] = keepsAll ? [members, []] : ends(members, chars);
    const missing = members.length - first.length - last.length;
    const note = JSON.stringify(marker(missing, isList(value) ? "item" : "field", handle));
    const gap = missing === 0 ? [] : [isList(value) ? note : `"…":${note}`];
    const pieces = [...first, ...last].map((member) => ({ size: memberSize(member), floor: 0 }));
    const level = waterLevel(pieces, chars - gap.length * MARKER_CHARS);
    const write = ({ prefix, value: item }: Member): string => prefix + shorten(item, level - prefix.length - 1);
    const inner = [...first.map(write), ...gap, ...last.map(write)].join(",");
    return isList(value) ? `[${inner}]` : `{${inner}}`;
  };
  return (chars) => shorten(root, chars);
}
