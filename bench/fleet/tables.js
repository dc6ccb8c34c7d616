import { sum } from "../measure.js";
import { table } from "../table.js";
import { WEIGHED_TURNS } from "./runs.js";

/** The assumptions of the estimate. docs/scale.md states them. */
const LIVE_THREADS = 1_000_000;
const SECONDS_BETWEEN_TURNS = 60;
const BUSY_SHARE = 0.5;

const rounded = (value, digits = 2) => value.toLocaleString("en-US", { maximumSignificantDigits: digits });

export function speedTable(results) {
  const rate = ({ turns, ms }) => rounded((1000 * turns) / ms);
  return table([
    ["Store", "Processes", "Same process", "Any process", "Not cached"],
    ...results.flatMap(({ name, runs }) =>
      runs.map(({ processes, sticky, random, uncached }) => [
        name,
        String(processes),
        ...[sticky, random, uncached].map(rate),
      ]),
    ),
  ]);
}

export function estimateTable(results) {
  const rate = LIVE_THREADS / SECONDS_BETWEEN_TURNS;
  const row = (label, cell) => [label, ...results.map(cell)];
  /** Of one turn, over all the runs by `route`. */
  const cpuMs = ({ runs }, route, side) =>
    sum(runs.map((run) => run[route][side])) / sum(runs.map((run) => run[route].turns));
  const cpuRow = (label, route, side) => row(`Measured: ${label}`, (one) => `${rounded(cpuMs(one, route, side))} ms`);
  const coresRow = (label, letter, route, side) =>
    row(`Estimate: ${label} = ${rounded(rate, 3)} a second × ${letter} ÷ ${BUSY_SHARE}`, (one) =>
      rounded((rate * cpuMs(one, route, side)) / 1000 / BUSY_SHARE),
    );
  const kilobytes = (bytes) => `${rounded(bytes / 1000)} kB`;
  return table([
    row("", ({ name }) => name),
    cpuRow("Node's CPU for a turn, cached (A)", "sticky", "nodeMs"),
    cpuRow("Node's CPU for a turn, not cached (B)", "uncached", "nodeMs"),
    cpuRow("the store's CPU for a turn, cached (C)", "sticky", "storeMs"),
    cpuRow("the store's CPU for a turn, not cached (D)", "uncached", "storeMs"),
    row(`Measured: the messages of ${WEIGHED_TURNS} turns`, ({ weight }) => kilobytes(weight.saidBytes)),
    row("Measured: their thread in the store (E)", ({ weight }) => kilobytes(weight.storedBytes)),
    coresRow("Node's cores, all cached", "A", "sticky", "nodeMs"),
    coresRow("Node's cores, none cached", "B", "uncached", "nodeMs"),
    coresRow("the store's cores, all cached", "C", "sticky", "storeMs"),
    coresRow("the store's cores, none cached", "D", "uncached", "storeMs"),
    row(
      `Estimate: the store's size = ${rounded(LIVE_THREADS)} × E`,
      ({ weight }) => `${rounded((LIVE_THREADS * weight.storedBytes) / 1e9)} GB`,
    ),
  ]);
}
