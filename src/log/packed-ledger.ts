// A ledger is written at every compaction, and has thousands of entries. As rows, its JSON is half the size.

import * as z from "zod";
import { MAX_CHARS } from "../core/limits.js";
import type { Passage } from "../digest/excerpts/passages.js";
import type { Ledger } from "../digest/ledger.js";
import { distinctTerms } from "../digest/notes/draft.js";
import { FORCES, type Note } from "../digest/notes/note.js";
import type { Name } from "../digest/sections/names.js";
import { SOURCE_KINDS } from "../digest/sources.js";
import { deflate, inflate } from "../platform/zlib.js";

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

const NAME_ROW = z.tuple([text, number, number, text.nullable()]);

const toNameRow = ({ text, weight, position, file }: Name): z.input<typeof NAME_ROW> => [
  text,
  weight,
  position,
  file ?? null,
];

const toName = ([text, weight, position, file]: z.output<typeof NAME_ROW>): Name => ({
  text,
  file: file ?? undefined,
  weight,
  position,
});

const [flag, ids] = [z.boolean(), z.array(number)];

const NOTE_ROW = z.tuple([
  number,
  number,
  z.enum(["user", "assistant", "other"]),
  text,
  text,
  number,
  number,
  number,
  z.enum(FORCES),
  flag,
  flag,
  ids,
  z.object({ status: z.enum(["answered", "interrupted"]), ids }).nullable(),
]);

function toNoteRow(note: Note): z.input<typeof NOTE_ROW> {
  const { id, seq, speaker, label, text, tokens, weight, position, force, startsMessage, endsMessage } = note;
  return [
    id,
    seq,
    speaker,
    label,
    text,
    tokens,
    weight,
    position,
    force,
    startsMessage,
    endsMessage,
    [...note.needs],
    note.outcome ? { ...note.outcome, ids: [...note.outcome.ids] } : null,
  ];
}

function toNote(row: z.output<typeof NOTE_ROW>): Note {
  const [id, seq, speaker, label, text, tokens, weight, position, force, startsMessage, endsMessage, needs, outcome] =
    row;
  const terms = distinctTerms(text);
  return {
    id,
    seq,
    speaker,
    label,
    text,
    terms,
    tokens,
    weight,
    position,
    force,
    startsMessage,
    endsMessage,
    needs,
    outcome: outcome ?? undefined,
  };
}

const PACKED = z.object({
  passages: z.array(PASSAGE_ROW.transform(toPassage)),
  passageCount: number,
  names: z.array(NAME_ROW.transform(toName)),
  files: z.array(z.object({ path: text, handle: text, isChanged: flag })),
  actions: z.array(z.object({ seq: number, line: text, isCertain: flag })),
  dropped: number,
  readThrough: number,
  notebook: z.object({
    notes: z.array(NOTE_ROW.transform(toNote)),
    nextId: number,
    opening: ids,
    userMessages: number,
    requests: z.array(z.object({ isNudge: flag, ids })),
    waiting: ids,
    isUnderWay: flag,
    hasReplied: flag,
    hasWorked: flag,
    lastReply: ids,
    asked: ids,
  }),
  work: z.object({
    todos: z.array(z.object({ seq: number, id: text, text, isStarted: flag })),
    jobs: z.array(z.object({ seq: number, id: text.optional(), what: text, isSlowCommand: flag, hasFailed: flag })),
    failures: z.array(z.object({ handle: text, seq: number, command: text, error: text, staleAt: number.optional() })),
  }),
});

export function packLedger(ledger: Ledger): string {
  const { passages, names, notebook } = ledger;
  const packed = {
    ...ledger,
    passages: passages.map(toPassageRow),
    names: names.map(toNameRow),
    notebook: { ...notebook, notes: notebook.notes.map(toNoteRow) },
  };
  return deflate(JSON.stringify(packed)).toString("base64");
}

/** Throws if `base64` is not what `packLedger` writes. */
export function unpackLedger(base64: string): Ledger {
  const json = inflate(Buffer.from(base64, "base64"), MAX_CHARS);
  return PACKED.parse(JSON.parse(json));
}
