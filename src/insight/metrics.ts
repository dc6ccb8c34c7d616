import { checkOptions, options, positive } from "../core/options.js";
import { type Time, time, toMilliseconds } from "../core/time.js";
import { unexpected } from "../formats/expect.js";
import { checkText, encode, type Log, NUMBER, POINT } from "../log/index.js";
import { storeKey } from "../stores/store-key.js";
import type { AnyThread } from "../threads/index.js";
import { accessThread } from "../threads/internal.js";

export interface MetricPoint {
  readonly at: Date;
  readonly value: number;
}

const TRACK_OPTIONS = options({ at: time });
const TREND_OPTIONS = options({ window: positive });

/** This record counts the metric's points, and each of them is under it by its number. */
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

/** Records one value of any metric, with the thread. `at` is now by default. */
export async function trackMetric(
  thread: AnyThread,
  name: string,
  value: number,
  given: { readonly at?: Time } = {},
): Promise<void> {
  checkOptions(given, TRACK_OPTIONS);
  if (!Number.isFinite(value)) throw unexpected(value, "The value", "Give a finite number.");
  await addPoints(thread, { [checkText(name, "The metric's name")]: value }, toMilliseconds(given.at ?? Date.now()));
}

async function latestPoints(log: Log, record: string, window: number): Promise<MetricPoint[]> {
  const points: { at: number; value: number }[] = [];
  for (let number = (await log.named(record, NUMBER)) ?? 0; number > 0; number--) {
    const { at, value, latest } = await pointAt(log, record, number);
    // A value may be recorded late, with an earlier time. So it reads on until none that is left can be new enough.
    if (latest <= (points[window - 1]?.at ?? Number.NEGATIVE_INFINITY)) break;
    points.splice(points.findLastIndex((point) => point.at >= at) + 1, 0, { at, value });
    points.length = Math.min(points.length, window);
  }
  return points.map(({ at, value }) => ({ at: new Date(at), value }));
}

/** The latest `window` values of a metric, newest first. The default is 20. One that was never recorded has none. */
export async function metricTrend(
  thread: AnyThread,
  name: string,
  given: { readonly window?: number } = {},
): Promise<MetricPoint[]> {
  checkOptions(given, TREND_OPTIONS);
  const { window = 20 } = given;
  const record = recordName(name);
  return accessThread(thread).read(({ log }) => latestPoints(log, record, window));
}
