// `fit` has its history at hand and must not wait, while a thread reads its store. A generator lets both run one algorithm.

/** Work that returns a `T`, and yields whatever it may have to wait for. */
export type Steps<T> = Generator<readonly unknown[], T, readonly unknown[]>;

/** Stands where `await Promise.all(values)` would. */
export function waitForAll<T>(values: readonly (T | Promise<T>)[]): Steps<T[]>;
export function* waitForAll(values: readonly unknown[]): Steps<unknown> {
  return yield values;
}

/** Runs steps that wait for no promise. */
export function runNow<T>(steps: Steps<T>): T {
  for (let step = steps.next(); ; step = steps.next(step.value)) if (step.done) return step.value;
}

export async function runAsync<T>(steps: Steps<T>): Promise<T> {
  for (let step = steps.next(); ; step = steps.next(await Promise.all(step.value))) if (step.done) return step.value;
}
