import { checkOptions, options, positive } from "../core/options.js";
import { type Time, time, toMilliseconds } from "../core/time.js";
import { unexpected } from "../formats/expect.js";
import { checkText, encode, type Log, NUMBER, POINT } from "../log/index.js";
import { storeKey } from "../stores/store-key.js";
import type { AnyThread } from "../threads/index.js";
import { accessThread } from "../threads/internal.js";

export interface TrackMetricOptions {
  /** When the value was measured. Defaults to now. */
  readonly at?: Time;
}

export interface MetricTrendOptions {
  /** How many of the latest values to return. Defaults to 20. */
  readonly window?: number;
}

/** One recorded value of a metric. */
export interface MetricPoint {
  /** When it was measured. */
  readonly at: Date;
  /** The value. */
  readonly value: number;
}

const TRACK_OPTIONS = options({ at: time });
const TREND_OPTIONS = options({ window: positive });

/** The name of the record that counts a metric's points. Each point is stored under this name and its number. */
const recordName = (name: string): string => `metric/${storeKey(checkText(name, "The metric's name"))}`;

async function pointAt(log: Log, record: string, number: number) {
  const point = await log.named(`${record}/${number}`, POINT);
  if (point) return point;
  await log.head();
  throw log.damagedRecord(`${record}/${number}`);
}

/** Adds a value to each of several metrics, in one atomic step. */
export function addPoints(thread: AnyThread, values: Readonly<Record<string, number>>, at: number): Promise<unknown> {
  const points = Object.entries(values).map(([name, value]) => ({ record: recordName(name), value }));
  return accessThread(thread).write(async ({ records }, { log }) => {
    for (const { record, value } of points) {
      const count = (await log.named(record, NUMBER)) ?? 0;
      const latest = count === 0 ? at : Math.max(at, (await pointAt(log, record, count)).latest);
      records.set(record, String(count + 1)).set(`${record}/${count + 1}`, encode({ at, value, latest }));
    }
  });
}

/**
 * Stores one value of a metric with the thread, under any name. Read the values back with `metricTrend`.
 *
 * @throws {ThreadfoldError} `invalid_input` if `name` is not a string, or `value` is not a finite number.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { metricTrend, trackMetric } from "threadfold/insight";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread();
 * await trackMetric(thread, "latencyMs", 840, { at: "2026-04-01" });
 * console.log(await metricTrend(thread, "latencyMs"));
 * ```
 * ```text
 * [ { at: 2026-04-01T00:00:00.000Z, value: 840 } ]
 * ```
 */
export async function trackMetric(
  thread: AnyThread,
  name: string,
  value: number,
  given: TrackMetricOptions = {},
): Promise<void> {
  checkOptions(given, TRACK_OPTIONS);
  if (!Number.isFinite(value)) throw unexpected(value, "The value", "Give a finite number.");
  await addPoints(thread, { [checkText(name, "The metric's name")]: value }, toMilliseconds(given.at ?? Date.now()));
}

async function latestPoints(log: Log, record: string, window: number): Promise<MetricPoint[]> {
  const points: { at: number; value: number }[] = [];
  for (let number = (await log.named(record, NUMBER)) ?? 0; number > 0; number--) {
    const { at, value, latest } = await pointAt(log, record, number);
    // A value may be recorded late, with an earlier time, so keep reading until no remaining value can be new enough.
    if (latest <= (points[window - 1]?.at ?? Number.NEGATIVE_INFINITY)) break;
    points.splice(points.findLastIndex((point) => point.at >= at) + 1, 0, { at, value });
    points.length = Math.min(points.length, window);
  }
  return points.map(({ at, value }) => ({ at: new Date(at), value }));
}

/**
 * Returns the latest values of a metric, newest first. A metric that was never recorded has none.
 *
 * @throws {ThreadfoldError} `invalid_input` if `name` is not a string, or `invalid_config` for a wrong option.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { metricTrend, trackMetric } from "threadfold/insight";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread();
 * for (const rating of [3, 4, 5]) await trackMetric(thread, "rating", rating);
 * console.log((await metricTrend(thread, "rating", { window: 2 })).map(({ value }) => value));
 * ```
 * ```text
 * [ 5, 4 ]
 * ```
 */
export async function metricTrend(
  thread: AnyThread,
  name: string,
  given: MetricTrendOptions = {},
): Promise<MetricPoint[]> {
  checkOptions(given, TREND_OPTIONS);
  const { window = 20 } = given;
  const record = recordName(name);
  return accessThread(thread).read(({ log }) => latestPoints(log, record, window));
}
