// What differs between a request and the one before it.

import { structuredPatch } from "diff";
import { groupBy } from "../../core/group-by.js";
import { objectOf, toJsonText } from "../../core/json.js";
import { abbreviate, oneLine } from "../../core/text.js";
import { envelopeIn, type View } from "../../insight/view.js";
import { takePage } from "./paging.js";
import { listRows, type RequestRow } from "./request-rows.js";

/** Past this many changed lines, a text counts as replaced, because diffing takes quadratic time. */
const MAX_EDITS = 2000;
const MAX_LINES = 2000;
const LINE_CHARS = 2000;
const EXCERPT_CHARS = 200;

interface Change {
  readonly kind: "added" | "removed" | "changed";
  /** The message that changed. Absent for anything else, such as a tool or the digest, which `name` identifies. */
  readonly seq?: number;
  readonly name: string;
  /** Present if the message was cut in another way. */
  readonly states?: readonly [before: RequestRow["state"], after: RequestRow["state"]];
  readonly before: string;
  readonly after: string;
}

const NAMES: Partial<Record<RequestRow["state"], string>> = { digest: "digest", recalled: "recalled passages" };

const classifyChange = (before: unknown, after: unknown): Change["kind"] =>
  before ? (after ? "changed" : "removed") : "added";

/** Everything in a request but its history, as text. */
function listSettings(view: View): Map<string, string> {
  const { system, tools, hostedTools } = envelopeIn(view);
  const { report, history } = view.planned;
  return new Map([
    ["model", report.model ?? ""],
    ["budget", String(view.budget ?? "")],
    ["system prompt", system.join("\n\n")],
    ...[...tools, ...hostedTools].map((tool) => [`tool ${tool.name}`, toJsonText(tool, 2)] as const),
    ["other fields", describeFields(history.body, system, report.model)],
  ]);
}

/** Where the formats keep their history, prompt and tools. */
const SHOWN_APART = /^(messages|input|contents|prompt|system|instructions|system_?instruction|tools)$/i;

function describeFields(body: unknown, system: readonly string[], model: string | undefined): string {
  const isShown = (value: unknown) => typeof value === "string" && (value === model || system.includes(value));
  const fields = Object.entries(objectOf(body)).filter(([key, value]) => !SHOWN_APART.test(key) && !isShown(value));
  return fields.map(([key, value]) => `${key}: ${toJsonText(value, 2)}`).join("\n");
}

function compareSettings(before: View, after: View): Change[] {
  const [was, is] = [listSettings(before), listSettings(after)];
  return [...new Set([...was.keys(), ...is.keys()])]
    .map((name) => ({ name, before: was.get(name) ?? "", after: is.get(name) ?? "" }))
    .filter(({ before, after }) => before !== after)
    .map((change) => ({ kind: classifyChange(change.before, change.after), ...change }));
}

const joinText = (rows: readonly RequestRow[] = []): string =>
  rows.flatMap(({ parts }) => parts.map(({ text }) => text)).join("\n");

function compareRows(before: View, after: View): Change[] {
  const [was, is] = [groupBy(listRows(before), ({ key }) => key), groupBy(listRows(after), ({ key }) => key)];
  const changes = [...new Set([...was.keys(), ...is.keys()])].flatMap((key): Change[] => {
    const [old, fresh] = [was.get(key)?.[0], is.get(key)?.[0]];
    const [row, texts] = [fresh ?? old, { before: joinText(was.get(key)), after: joinText(is.get(key)) }];
    if (!row || (old && fresh && texts.before === texts.after)) return [];
    const states = old && fresh && old.state !== fresh.state ? ([old.state, fresh.state] as const) : undefined;
    return [{ kind: classifyChange(old, fresh), seq: row.seq, name: NAMES[row.state] ?? row.role, states, ...texts }];
  });
  // A compaction removes many, and they would bury the rest.
  return changes.sort((a, b) => Number(a.kind === "removed") - Number(b.kind === "removed"));
}

/** Each line begins with "+" or "-". */
function diffLines(before: string, after: string): string[] {
  const signed = (sign: string, text: string) => (text === "" ? [] : text.split("\n").map((line) => sign + line));
  const how = { context: 0, maxEditLength: MAX_EDITS };
  const patch = before && after ? structuredPatch("", "", `${before}\n`, `${after}\n`, "", "", how) : undefined;
  return patch?.hunks.flatMap(({ lines }) => lines) ?? [...signed("-", before), ...signed("+", after)];
}

function describe({ before, after, ...change }: Change) {
  const lines = diffLines(before, after);
  return {
    ...change,
    excerpt: abbreviate(oneLine((after || before).slice(0, 10 * EXCERPT_CHARS)), EXCERPT_CHARS),
    // An added or removed message needs no diff, because its handle links to the full text.
    lines:
      change.seq !== undefined && change.kind !== "changed"
        ? []
        : lines.slice(0, MAX_LINES).map((line) => abbreviate(line, LINE_CHARS)),
    moreLines: Math.max(0, lines.length - MAX_LINES),
  };
}

export function changesPage(before: View, after: View, wanted?: number) {
  const changes = [...compareSettings(before, after), ...compareRows(before, after)];
  const { rows, ...paging } = takePage(changes, wanted);
  const count = (kind: Change["kind"]): number => changes.filter((change) => change.kind === kind).length;
  return {
    ...paging,
    rows: rows.map(describe),
    counts: { added: count("added"), changed: count("changed"), removed: count("removed") },
    tokens: { before: before.planned.tokens, after: after.planned.tokens },
    compactions: Math.max(0, after.planned.report.compactions - before.planned.report.compactions),
  };
}
