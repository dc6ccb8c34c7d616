import { setImmediate } from "node:timers/promises";
import { isRecallTool, RECALL_TOOL_NAME } from "../compaction/digest/recall-hint.js";
import { handleOf } from "../core/handles.js";
import { stringsIn, tryParseJson } from "../core/json.js";
import { type Message, type Part, textOf } from "../core/message.js";
import { excerptOf } from "../search/excerpt.js";
import type { SearchIndex } from "../search/search-index.js";
import { liveRuns, pagesOf, seqsOf } from "./branch.js";
import type { Log } from "./log.js";
import { readingOf } from "./reading.js";
import { type Head, versionOf } from "./records.js";
import { renderPart } from "./render.js";

export interface SearchHit {
  readonly seq: number;
  readonly handle: string;
  /** One line of about 300 characters, around the words that matched. */
  readonly excerpt: string;
  /** Higher is better. Scores compare only within one search. */
  readonly score: number;
}

/** Every answer of the recall tool begins with this. */
export const RECALL_MARK = `[${RECALL_TOOL_NAME}:`;

/** The model's own searches, and what they brought back, would crowd out the originals. */
function searchable(part: Part): string {
  if (part.type === "result" && textOf(part.content).startsWith(RECALL_MARK)) return "";
  if (part.type !== "call") return renderPart(part);
  // In JSON text, an escaped line break would stick to the word after it.
  return isRecallTool(part.name)
    ? ""
    : [part.name, ...stringsIn(tryParseJson(part.arguments) ?? part.arguments, true)].join("\n");
}

const textToSearch = ({ parts }: Message): string => parts.map(searchable).filter(Boolean).join("\n");

/** Abandoned messages are indexed too, so that scores do not depend on when a process began to search. */
async function catchUp(log: Log, head: Head, index: SearchIndex): Promise<void> {
  for await (const page of pagesOf(log, [{ from: index.through + 1, to: versionOf(head) }], { order: "asc" })) {
    for (const record of page) index.add(record.seq, textToSearch(readingOf(record, log)));
    // A long thread takes seconds, in which the process has other work too.
    if (index.through < versionOf(head)) await setImmediate();
  }
}

export async function search(
  log: Log,
  head: Head,
  index: SearchIndex,
  query: string,
  limit: number,
): Promise<SearchHit[]> {
  await catchUp(log, head, index);
  const best = index.search(query, seqsOf(await liveRuns(log, head)), limit);
  const records = await log.read(
    "message",
    best.map(({ seq }) => seq),
  );
  return records.map((record, at) => {
    const message = readingOf(record, log);
    return {
      seq: record.seq,
      handle: handleOf(message),
      excerpt: excerptOf(textToSearch(message), query),
      score: best[at]?.score ?? 0,
    };
  });
}
