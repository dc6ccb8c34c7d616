import type { SearchIndex } from "../../indexes/search-index.js";
import type { Branch } from "../../log/branch.js";
import { excerptOf } from "../../search/excerpt.js";
import { indexTerms } from "../../search/index-terms.js";
import { messageText } from "../../search/message-text.js";
import { byRank, scoreMessages, weighTerms } from "../../search/rank.js";
import { SeqLine } from "../../search/seq-line.js";

export interface SearchHit {
  readonly seq: number;
  readonly handle: string;
  readonly excerpt: string;
  readonly score: number;
}

export const DEFAULT_HITS = 10;

export async function search(branch: Branch, index: SearchIndex, query: string, limit: number): Promise<SearchHit[]> {
  const [terms, line] = [[...indexTerms(query)], new SeqLine(await branch.runs())];
  const postings = await index.find(branch.log, branch.head, {
    terms,
    through: line.tip,
    limit: 2048,
    purpose: "search",
  });
  const matches = [{ line, postings }];
  const best = scoreMessages(matches, weighTerms(terms, matches, 2048))
    .sort(byRank)
    .slice(0, limit);
  const records = await branch.read(best.map(({ seq }) => seq));
  return records.map((record, at) => ({
    seq: record.seq,
    handle: `#${record.seq}`,
    excerpt: excerptOf(messageText(branch.toMessage(record)), query),
    score: best[at]?.score ?? 0,
  }));
}
