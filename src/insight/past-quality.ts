import { cutPlace } from "../log/index.js";
import { nextTurn } from "../platform/event-loop.js";
import { examine, type Quality } from "./quality.js";
import { type View, viewAt } from "./view.js";

const SAMPLES = 10;

/** How many messages back the samples reach. */
const SPAN = 3000;

/** The quality of the context at points along the thread, oldest first. */
export async function pastQuality({ branch, planned, due }: View): Promise<{ seq: number; quality: Quality }[]> {
  // Too slow: each sample would have to plan, or count, everything that no checkpoint covers.
  if (branch.tip - (due[0]?.seq ?? branch.tip) > SPAN || planned.records.length > SPAN) return [];
  const recent = (await branch.seqs()).slice(-SPAN);
  const seqs = new Set(
    Array.from(
      { length: SAMPLES },
      (_, at) => recent[Math.ceil(((at + 1) * recent.length) / SAMPLES) - 1] ?? [],
    ).flat(),
  );
  const samples = [];
  for (const seq of seqs) {
    const earlier = branch.at({ ...(await cutPlace(branch, seq)), usage: undefined, thinking: undefined });
    const { at: now } = await branch.log.readOne("message", seq);
    const { quality } = await examine({ ...(await viewAt(earlier)), now });
    samples.push({ seq, quality });
    await nextTurn();
  }
  return samples;
}
