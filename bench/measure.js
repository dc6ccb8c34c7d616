export async function time(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Milliseconds of this process's own CPU time so far, which other work on the machine does not add to. */
export function cpuNow() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** The bytes on the heap after a collection. It needs `node --expose-gc`. */
export function liveHeapBytes() {
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

export const sum = (items, numberOf = Number) => items.reduce((soFar, item) => soFar + numberOf(item), 0);

/** The sum of one field of each item. */
export const total = (items, key) => sum(items, (item) => item[key]);

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Prints a claim, and fails the run if it does not hold. */
export function verdict(holds, line) {
  console.log(`${holds ? "ok  " : "MISS"} ${line}`);
  if (!holds) process.exitCode = 1;
}

/** Prints a measurement beside its target, and fails the run if it is over. */
export function report(label, value, target, detail = "") {
  verdict(value <= target, `${label}: ${value.toFixed(1)} (target ${target})${detail && `; ${detail}`}`);
}
