export async function time(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export const sum = (items, numberOf = Number) => items.reduce((total, item) => total + numberOf(item), 0);

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Prints a measurement beside its target, and fails the run if it is over. */
export function report(label, value, target, detail = "") {
  const holds = value <= target;
  console.log(`${holds ? "ok  " : "MISS"} ${label}: ${value.toFixed(1)} (target ${target})${detail && `; ${detail}`}`);
  if (!holds) process.exitCode = 1;
}
