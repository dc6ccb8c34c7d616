/** An ordered list of some of a thread's seqs, such as a branch. It is stored as ranges of consecutive seqs. */
export class SeqLine {
  readonly count: number = 0;
  /** The last seq, or 0. */
  readonly tip: number;
  readonly #runs: { readonly from: number; readonly to: number; readonly position: number }[] = [];

  constructor(runs: readonly (readonly [from: number, to: number])[]) {
    for (const [from, to] of runs) {
      this.#runs.push({ from, to, position: this.count });
      this.count += to - from + 1;
    }
    this.tip = runs.at(-1)?.[1] ?? 0;
  }

  get isUnbroken(): boolean {
    return this.#runs.length === 1;
  }

  /** The position of `seq` in the list, from 0, or -1 if it is not there. */
  positionOf(seq: number): number {
    const run = this.#findRun("from", seq);
    return run && seq >= run.from && seq <= run.to ? run.position + seq - run.from : -1;
  }

  /** The seq at `position`, or 0 if that is past either end. */
  seqAt(position: number): number {
    const run = this.#findRun("position", position);
    return run && position >= 0 && position < this.count ? run.from + position - run.position : 0;
  }

  /** The last run whose `key` is at most `value`, or else the first. */
  #findRun(key: "from" | "position", value: number) {
    let [low, high] = [0, this.#runs.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.#runs[middle]?.[key] ?? 0) <= value) low = middle;
      else high = middle - 1;
    }
    return this.#runs[low];
  }
}
