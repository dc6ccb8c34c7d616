import { setImmediate } from "node:timers/promises";
import { handleOf } from "../../core/handles.js";
import { stringsIn, tryParseJson } from "../../core/json.js";
import { type Message, type Part, textOf } from "../../core/message.js";
import { isRecallTool, RECALL_TOOL_NAME } from "../../digest/recall-hint.js";
import { renderPart } from "../../formats/render.js";
import type { Branch } from "../../log/branch.js";
import { PAGE_SIZE } from "../../log/log.js";
import { excerptOf } from "../../search/excerpt.js";
import type { SearchIndex } from "../../search/search-index.js";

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

export const DEFAULT_HITS = 10;

export async function search(branch: Branch, index: SearchIndex, query: string, limit: number): Promise<SearchHit[]> {
  const seqs = await branch.seqs();
  const { prompts } = branch.place;
  const missing = seqs.filter((seq) => !index.has(seq, prompts?.[seq]));
  for (let from = 0; from < missing.length; from += PAGE_SIZE) {
    // A long thread takes seconds, in which the process has other work too.
    if (from > 0) await setImmediate();
    for (const record of await branch.read(missing.slice(from, from + PAGE_SIZE)))
      index.add(record.seq, textToSearch(branch.toMessage(record)), prompts?.[record.seq]);
  }
  const best = index.search(query, seqs, limit);
  const records = await branch.read(best.map(({ seq }) => seq));
  return records.map((record, at) => {
    const message = branch.toMessage(record);
    return {
      seq: record.seq,
      handle: handleOf(message),
      excerpt: excerptOf(textToSearch(message), query),
      score: best[at]?.score ?? 0,
    };
  });
}
