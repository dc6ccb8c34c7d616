const MAX_MS = 300_000;

/** A pause that is twice as long after each failure. */
export class BackOff {
  readonly #firstMs: number;
  #failures = 0;
  #until = 0;

  constructor(firstMs: number) {
    this.#firstMs = firstMs;
  }

  get remainingMs(): number {
    return Math.max(0, this.#until - performance.now());
  }

  /** Calls that fail together count once. */
  fail(): void {
    if (this.remainingMs === 0) this.#failures++;
    this.#until = performance.now() + Math.min(this.#firstMs * 2 ** (this.#failures - 1), MAX_MS);
  }

  reset(): void {
    this.#failures = this.#until = 0;
  }
}
