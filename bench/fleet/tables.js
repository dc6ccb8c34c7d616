import { sum } from "../measure.js";
import { table, whole } from "../table.js";
import { COPIES } from "./run.js";

/** The assumptions of the estimate. docs/scale.md states them. */
const LIVE_THREADS = 1_000_000;
const SECONDS_BETWEEN_TURNS = 60;
const BUSY_SHARE = 0.5;

const rounded = (value, digits = 2) => value.toLocaleString("en-US", { maximumSignificantDigits: digits });
const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))];
const rowsFor = (results, rows) => table(rows.map(([label, cell]) => [label, ...results.map(cell)]));

export function runTable(results) {
  const megabytes = (samples, kind) => whole(sum(samples, (sample) => sample[kind]) / samples.length / 1e6);
  const memoryRow = (label, kind) => [
    `${label}: after first turns, before the faults, at the end`,
    ({ memory }) => `${[memory.first, memory.steady, memory.last].map((one) => megabytes(one, kind)).join(", ")} MB`,
  ];
  return rowsFor(results, [
    [`${whole(results[0].threads)} threads, ${COPIES} copies`, ({ name }) => name],
    ["Messages acknowledged", ({ audit }) => whole(audit.acknowledged)],
    ["Lost", ({ audit }) => whole(audit.lost)],
    ["Doubled", ({ audit }) => whole(audit.doubled)],
    ["Steady: turns a second", ({ steady }) => rounded((1000 * steady.turns) / steady.ms)],
    [
      "Steady: a turn's median and 99th percentile",
      ({ steady }) => `${[0.5, 0.99].map((share) => rounded(percentile(steady.waits, share))).join(", ")} ms`,
    ],
    ["Faults: requests that were sent again", ({ faults }) => whole(faults.retries)],
    ["Faults: replies that waited for the next request", ({ unstoredReplies }) => whole(unstoredReplies)],
    ["Faults: the longest turn, retries included", ({ faults }) => `${rounded(percentile(faults.waits, 1) / 1000)} s`],
    memoryRow("A copy's live memory", "heap"),
    memoryRow("Its resident memory", "rss"),
  ]);
}

export function estimateTable(results) {
  const rate = LIVE_THREADS / SECONDS_BETWEEN_TURNS;
  const cpuMs = (result, part, side) => result[part][side] / result[part].turns;
  const cpuRow = (label, part, side) => [`Measured: ${label}`, (one) => `${rounded(cpuMs(one, part, side))} ms`];
  const coresRow = (label, letter, part, side) => [
    `Estimate: ${label} = ${rounded(rate, 3)} a second × ${letter} ÷ ${BUSY_SHARE}`,
    (one) => rounded((rate * cpuMs(one, part, side)) / 1000 / BUSY_SHARE),
  ];
  const perThread = (bytes, { threads }) => `${rounded(bytes / threads / 1000)} kB`;
  return rowsFor(results, [
    [`From ${whole(results[0].threads)} threads`, ({ name }) => name],
    cpuRow("the proxy's CPU for a turn, on the thread's own copy (A)", "steady", "nodeMs"),
    cpuRow("the proxy's CPU for a turn, on a copy that is new to it (B)", "moved", "nodeMs"),
    cpuRow("the store's CPU for a turn, replicas included (C)", "steady", "storeMs"),
    ["Measured: a thread's messages, on average", (one) => perThread(one.saidBytes, one)],
    ["Measured: that thread on a primary, with its index (D)", (one) => perThread(one.storedBytes, one)],
    coresRow("the proxy's cores, each thread on its own copy", "A", "steady", "nodeMs"),
    coresRow("the proxy's cores, none cached", "B", "moved", "nodeMs"),
    coresRow("the store's cores", "C", "steady", "storeMs"),
    [
      `Estimate: the primaries' size = ${rounded(LIVE_THREADS)} × D`,
      ({ storedBytes, threads }) => `${rounded((LIVE_THREADS * storedBytes) / threads / 1e9)} GB`,
    ],
  ]);
}
