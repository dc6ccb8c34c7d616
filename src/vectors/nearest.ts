import { cosine, type QueryVector } from "./vector.js";

export interface Neighbour {
  readonly seq: number;
  /** From just above 0 (as close as the thread's average message) to 1 (the same meaning). */
  readonly closeness: number;
}

interface Compared {
  readonly seq: number;
  readonly cosine: number;
}

/**
 * The probe text has no topic, so it counts as this many unrelated messages. That steadies the average of a short
 * thread.
 */
const PROBE_WEIGHT = 4;

/** A smaller lead over the average is only rounding. */
const MIN_LEAD = 1e-4;

const byCosine = (a: Compared, b: Compared): number => b.cosine - a.cosine || b.seq - a.seq;

/** Collects a query's cosines with a thread's vectors, and keeps the best. */
export class NearestMessages {
  readonly query: QueryVector;
  readonly limit: number;
  #best: Compared[] = [];
  /** A lower cosine cannot be among the best. */
  #floor = -1;
  #total: number;
  #count = PROBE_WEIGHT;

  constructor(query: QueryVector, limit: number) {
    this.query = query;
    this.limit = limit;
    this.#total = PROBE_WEIGHT * cosine(query.vector, query.model.probe);
  }

  add(seq: number, cosine: number): void {
    this.#total += cosine;
    this.#count++;
    if (cosine >= this.#floor && this.#best.push({ seq, cosine }) > 2 * this.limit) this.#trim();
  }

  /** Takes `count` cosines that sum to `total`, of which only the best are given. */
  addMany(best: readonly Compared[], total: number, count: number): void {
    this.#total += total;
    this.#count += count;
    this.#best = this.#best.concat(best);
  }

  /** Best first. Models differ in the cosine of unrelated texts, so each is measured from the average. */
  list(): Neighbour[] {
    this.#trim();
    const typical = this.#total / this.#count;
    return this.#best
      .filter(({ cosine }) => cosine - typical > MIN_LEAD)
      .map(({ seq, cosine }) => ({ seq, closeness: Math.min(1, (cosine - typical) / (1 - typical)) }));
  }

  #trim(): void {
    this.#best = this.#best.sort(byCosine).slice(0, this.limit);
    this.#floor = this.#best[this.limit - 1]?.cosine ?? -1;
  }
}
