import { setImmediate } from "node:timers/promises";
import { Window } from "../threads/context/window.js";
import type { Log } from "../threads/log/log.js";
import { type Head, versionOf } from "../threads/log/records.js";
import { checkpointAt, splitAt } from "../threads/writes/rewind.js";
import { examine, type Quality } from "./quality.js";
import { type View, viewAt } from "./view.js";

const SAMPLES = 10;

/** How many messages back the samples reach. */
const SPAN = 3000;

/** The head as it stood when `seq` was the newest message, with today's settings. `undefined` if that is not live. */
async function headBefore(log: Log, head: Head, seq: number): Promise<Head | undefined> {
  const { after, last } = await splitAt(log, head, seq);
  if (last?.to !== seq) return undefined;
  return {
    ...head,
    branch: { from: last.from, before: last.before, count: head.branch.count - after, chain: "" },
    counts: { ...head.counts, message: seq },
    checkpoint: await checkpointAt(log, head, seq),
    anchor: undefined,
    thinking: undefined,
  };
}

/** The quality of the context at points along the thread, oldest first. */
export async function pastQuality({ log, head, planned, due }: View): Promise<{ seq: number; quality: Quality }[]> {
  const version = versionOf(head);
  // Each sample would plan, or count, all that no checkpoint covers.
  if (version - (due[0]?.seq ?? version) > SPAN || planned.records.length > SPAN) return [];
  const step = Math.min(version, SPAN) / SAMPLES;
  const seqs = new Set(Array.from({ length: SAMPLES }, (_, at) => Math.ceil(version - (SAMPLES - 1 - at) * step)));
  const samples = [];
  for (const seq of seqs) {
    const earlier = await headBefore(log, head, seq);
    if (!earlier) continue;
    const { at: now } = await log.readOne("message", seq);
    const { quality } = await examine({ ...(await viewAt(new Window(log), earlier, {})), now });
    samples.push({ seq, quality });
    await setImmediate();
  }
  return samples;
}
