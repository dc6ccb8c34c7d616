import { ignoreDamage } from "../core/errors.js";
import { nextTurn } from "../platform/event-loop.js";
import { Branch } from "./branch.js";
import { copiedBranch } from "./copy.js";
import { type Log, PAGE_SIZE } from "./log.js";
import { listNumbers } from "./numbers.js";
import type { Head, Lane, RecordOf } from "./records.js";

/** Visits each record of a thread once, on every branch. A damaged one is noted, so that it cannot hold up an erasure. */
export class RecordScan {
  /** The names of the records that could not be read. */
  readonly damaged: string[] = [];
  readonly #log: Log;
  readonly #visited = new Map<Lane, number>();

  constructor(log: Log) {
    this.#log = log;
  }

  /** Calls `visit` with each record that has been added to `lane` since the last call, oldest first. */
  async visitNew<L extends Lane>(
    head: Head,
    lane: L,
    visit: (record: RecordOf<L>, number: number) => unknown,
  ): Promise<void> {
    const numbers = await this.#listNew(head, lane);
    for (let from = 0; from < numbers.length; from += PAGE_SIZE) {
      // A long thread takes seconds, in which the process has other work too.
      if (from > 0) await nextTurn();
      const page = numbers.slice(from, from + PAGE_SIZE);
      const records = await this.#log.read(lane, page).catch(ignoreDamage);
      for (const [at, number] of page.entries())
        try {
          await visit(records?.[at] ?? (await this.#log.readOne(lane, number)), number);
        } catch (error) {
          ignoreDamage(error);
          this.damaged.push(`${lane}/${number}`);
        }
    }
    this.#visited.set(lane, head.counts[lane] ?? 0);
  }

  /** The seqs of an imported thread have gaps. */
  async #listNew(head: Head, lane: Lane): Promise<number[]> {
    const after = this.#visited.get(lane) ?? 0;
    const through = lane === "message" ? (head.copied?.through ?? 0) : 0;
    const copied = after < through ? await copiedBranch(new Branch(this.#log, head)) : undefined;
    return [
      ...((await copied?.seqs({ after, through })) ?? []),
      ...listNumbers(Math.max(after, through) + 1, head.counts[lane] ?? 0),
    ];
  }
}
