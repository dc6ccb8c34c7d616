// A ledger is written at every compaction, and has thousands of entries. As rows, its JSON is half the size.
import { deflateSync, inflateSync } from "node:zlib";
import * as z from "zod";
import type { Ledger } from "../../compaction/digest/ledger.js";
import type { Name } from "../../compaction/digest/names.js";
import type { Passage } from "../../compaction/digest/passages.js";
import { SOURCE_KINDS } from "../../compaction/digest/sources.js";
import { MAX_CHARS } from "../../core/limits.js";

const [text, number, kind] = [z.string(), z.number(), z.enum(SOURCE_KINDS)];

const PASSAGE_ROW = z.tuple([
  kind,
  text,
  text,
  text.nullable(),
  z.array(text),
  z.array(z.tuple([number, number])),
  number,
  number,
  number,
]);

function toPassageRow(passage: Passage): z.input<typeof PASSAGE_ROW> {
  const { kind, handle, label, path = null, lines, worths, roughTokens, position, order } = passage;
  return [
    kind,
    handle,
    label,
    path,
    [...lines],
    worths.map(({ key, worth }) => [key, worth]),
    roughTokens,
    position,
    order,
  ];
}

function toPassage(row: z.output<typeof PASSAGE_ROW>): Passage {
  const [kind, handle, label, path, lines, pairs, roughTokens, position, order] = row;
  const worths = pairs.map(([key, worth]) => ({ key, worth }));
  return { kind, handle, label, path: path ?? undefined, lines, worths, roughTokens, position, order };
}

/** Many names share a handle, label and origin. A row has those only if the last name with its handle had others. */
const NAME_ROW = z.tuple([text, number, number, text, text.optional(), kind.optional()]);

function toNameRows(names: readonly Name[]): z.input<typeof NAME_ROW>[] {
  const byHandle = new Map<string, Name>();
  return names.map((name) => {
    const { text, weight, position, handle, label, origin } = name;
    const last = byHandle.get(handle);
    if (last?.label === label && last.origin === origin) return [text, weight, position, handle];
    byHandle.set(handle, name);
    return [text, weight, position, handle, label, origin];
  });
}

function toNames(rows: readonly z.output<typeof NAME_ROW>[]): Name[] {
  const byHandle = new Map<string, Pick<Name, "label" | "origin">>();
  return rows.map(([text, weight, position, handle, label, origin]) => {
    if (label !== undefined && origin !== undefined) byHandle.set(handle, { label, origin });
    const source = byHandle.get(handle);
    if (!source) throw new TypeError(`No name gives the label of ${handle}`);
    return { text, handle, label: source.label, origin: source.origin, weight, position };
  });
}

const PACKED = z.object({
  passages: z.array(PASSAGE_ROW),
  task: z.array(PASSAGE_ROW),
  passageCount: number,
  names: z.array(NAME_ROW),
  files: z.array(z.object({ path: text, handle: text, isChanged: z.boolean() })),
  failures: z.array(z.object({ handle: text, command: text, error: text, position: number })),
  opening: z.array(number).optional(),
});

export function packLedger({ passages, task, passageCount, names, files, failures, opening }: Ledger): string {
  const packed: z.input<typeof PACKED> = {
    passages: passages.map(toPassageRow),
    task: task.map(toPassageRow),
    passageCount,
    names: toNameRows(names),
    files: files.map(({ path, handle, isChanged }) => ({ path, handle, isChanged })),
    failures: [...failures],
    opening: opening && [...opening],
  };
  return deflateSync(JSON.stringify(packed), { level: 1 }).toString("base64");
}

/** Throws if `base64` is not what `packLedger` writes. */
export function unpackLedger(base64: string): Ledger {
  const json = inflateSync(Buffer.from(base64, "base64"), { maxOutputLength: MAX_CHARS }).toString();
  const { passages, task, names, ...rest } = PACKED.parse(JSON.parse(json));
  return { ...rest, passages: passages.map(toPassage), task: task.map(toPassage), names: toNames(names) };
}
