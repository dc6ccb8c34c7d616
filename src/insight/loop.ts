import { findDuplicates } from "../compaction/duplicates.js";
import type { Output } from "../compaction/outputs.js";
import { recentIn } from "./recent.js";
import type { View } from "./view.js";

/** One call, made again and again. */
export interface Loop {
  readonly tool: string;
  readonly arguments: string;
  /** Of its results, oldest first. */
  readonly handles: readonly string[];
  /** They all failed, or say the same. Otherwise it may be waiting for something. */
  readonly isStuck: boolean;
}

/** A loop is looked for among this many of the latest calls, which is room for three rounds of four. */
const RECENT_CALLS = 12;

const keyOf = ({ call }: Output): string => `${call?.name} ${call?.arguments}`;

/** The call that has been made most often since the work last moved on. */
export async function loopIn(view: View): Promise<Loop | undefined> {
  const outputs = (await recentIn(view))
    .flatMap(({ outputs }) => outputs.filter(({ call, result }) => call && !result.running))
    .slice(-RECENT_CALLS);
  const isMadeOnce = (output: Output): boolean =>
    outputs.every((other) => other === output || keyOf(other) !== keyOf(output));
  // After a new change to a file, it makes sense to read it or run the tests again.
  const progress = outputs.findLastIndex(
    (output) => output.activity.kind === "write" && !output.failed && isMadeOnce(output),
  );
  const since = outputs.slice(progress + 1);
  const repeats = since
    .map((output) => since.filter((other) => keyOf(other) === keyOf(output)))
    .reduce((most, group) => (group.length >= most.length ? group : most), []);
  const call = repeats[0]?.call;
  if (!call) return undefined;
  const isStuck = repeats.every(({ failed }) => failed) || findDuplicates(repeats).size === repeats.length - 1;
  return { tool: call.name, arguments: call.arguments, handles: repeats.map(({ handle }) => handle), isStuck };
}
