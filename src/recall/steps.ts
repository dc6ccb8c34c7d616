// `fit` has its history in memory and is synchronous here, while a thread must await its store. Generators let both run
// the same algorithm.

/** A computation that returns a `T`, and yields the values that may need to be awaited. */
export type Steps<T> = Generator<readonly unknown[], T, readonly unknown[]>;

/** Use `yield* waitForAll(values)` where async code would have `await Promise.all(values)`. */
export function waitForAll<T>(values: readonly (T | Promise<T>)[]): Steps<T[]>;
export function* waitForAll(values: readonly unknown[]): Steps<unknown> {
  return yield values;
}

/** Runs steps synchronously. They must not yield any promise. */
export function runNow<T>(steps: Steps<T>): T {
  for (let step = steps.next(); ; step = steps.next(step.value)) if (step.done) return step.value;
}

export async function runAsync<T>(steps: Steps<T>): Promise<T> {
  for (let step = steps.next(); ; step = steps.next(await Promise.all(step.value))) if (step.done) return step.value;
}
