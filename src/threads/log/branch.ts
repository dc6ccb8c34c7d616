import { type Log, PAGE_SIZE } from "./log.js";
import { type Head, type MessageRecord, versionOf } from "./records.js";

/** Live messages whose seqs follow one another. A rewind ends one run, and the next message starts another. */
export interface Run {
  readonly from: number;
  readonly to: number;
  /** The `rewind` record that holds the run before. */
  readonly before?: number;
}

/** The runs of live messages, newest first. */
export async function* runsBack(log: Log, head: Head): AsyncGenerator<Run> {
  const { from, before } = head.branch;
  if (from <= versionOf(head)) yield { from, to: versionOf(head), before };
  for (let next = before; next !== undefined; ) {
    const run = await log.rewind(next);
    yield run;
    next = run.before;
  }
}

/** The live messages after the seq `after`, oldest first. */
export async function liveRuns(log: Log, head: Head, after = 0): Promise<Run[]> {
  const runs: Run[] = [];
  for await (const { from, to } of runsBack(log, head)) {
    if (to > after) runs.push({ from: Math.max(from, after + 1), to });
    if (from <= after + 1) break;
  }
  return runs.reverse();
}

/** The first `limit` seqs of `runs`. */
export function seqsOf(runs: readonly Run[], limit = Number.POSITIVE_INFINITY): number[] {
  const seqs: number[] = [];
  for (const { from, to } of runs) for (let seq = from; seq <= to && seqs.length < limit; seq++) seqs.push(seq);
  return seqs;
}

export interface Walk {
  readonly order: "asc" | "desc";
  /** How many to pass over without reading them. */
  readonly skip?: number;
  /** The size of the first page. Each later one is twice as large, up to the store's page. */
  readonly firstPage?: number;
}

/** Reads `runs` in pages, only as far as the caller goes. The runs come in the order of the walk. */
export async function* pagesOf(
  log: Log,
  runs: Iterable<Run> | AsyncIterable<Run>,
  walk: Walk,
): AsyncGenerator<MessageRecord[]> {
  let { skip = 0, firstPage: size = PAGE_SIZE } = walk;
  let page: number[] = [];
  for await (const { from, to } of runs) {
    const length = to - from + 1;
    for (let at = skip; at < length; at++) {
      if (page.push(walk.order === "asc" ? from + at : to - at) < Math.min(size, PAGE_SIZE)) continue;
      yield log.read("message", page);
      [page, size] = [[], size * 2];
    }
    skip = Math.max(0, skip - length);
  }
  if (page.length > 0) yield log.read("message", page);
}

/** The live messages up to the seq `through`, newest first. */
export async function* recordsBack(log: Log, head: Head, through = versionOf(head)): AsyncGenerator<MessageRecord> {
  async function* runs(): AsyncGenerator<Run> {
    for await (const { from, to } of runsBack(log, head))
      if (from <= through) yield { from, to: Math.min(to, through) };
  }
  for await (const page of pagesOf(log, runs(), { order: "desc", firstPage: 2 })) yield* page;
}

/** The seq of the newest live message, or 0. */
export async function lastLiveSeq(log: Log, head: Head): Promise<number> {
  for await (const { to } of runsBack(log, head)) return to;
  return 0;
}

export async function isLive(log: Log, head: Head, seq: number): Promise<boolean> {
  for await (const { from, to } of runsBack(log, head)) if (from <= seq) return seq <= to;
  return false;
}

/** `runs` as far as the seq `through`. */
export const runsThrough = (runs: readonly Run[], through: number): Run[] =>
  runs.filter(({ from }) => from <= through).map(({ from, to }) => ({ from, to: Math.min(to, through) }));

/** The first `limit` live messages, and by default all of them. */
export const liveRecords = async (log: Log, head: Head, limit?: number): Promise<MessageRecord[]> =>
  log.read("message", seqsOf(await liveRuns(log, head), limit));
