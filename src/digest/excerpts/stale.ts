import { samePath, type Write } from "../../tools/activity.js";
import { isSubstantial, lineKey, type Passage } from "./passages.js";

/** A write to a file, which may make earlier passages stale. `gone` has the keys of the lines that it removed. */
export interface Rewrite {
  readonly write: Write;
  readonly gone: ReadonlySet<number>;
  readonly order: number;
}

export function toRewrite(write: Write, order: number): Rewrite {
  const stays = new Set(write.written.split("\n").map(lineKey));
  const replaced = write.replaced.split("\n").filter(isSubstantial).map(lineKey);
  return { write, gone: new Set(replaced.filter((key) => !stays.has(key))), order };
}

/** Removes the lines that later writes replaced from a passage, so that the digest does not quote stale code. */
export function withoutStale(passage: Passage, writes: readonly Rewrite[]): Passage | undefined {
  let fresh = passage;
  for (const { write, gone, order } of writes) {
    if (order <= passage.order || !samePath(write.path ?? "", passage.path ?? "")) continue;
    if (write.isWhole) return undefined;
    const worths = fresh.worths.filter(({ key }) => !gone.has(key));
    if (worths.length === fresh.worths.length) continue;
    const lines = fresh.lines.map((line) => (gone.has(lineKey(line)) ? "…" : line));
    fresh = { ...fresh, worths, lines: lines.filter((line, at) => line !== "…" || lines[at - 1] !== "…") };
  }
  return fresh;
}
