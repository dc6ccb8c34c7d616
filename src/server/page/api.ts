// What the page reads. It is built with the page, and changes with it, so it is no public interface.

import * as z from "zod";
import { ThreadfoldError } from "../../core/errors.js";
import { oncePer } from "../../core/once.js";
import { checkOptions, must } from "../../core/options.js";
import { quoted } from "../../core/text.js";
import { breakdownOf, toolOutputsOf } from "../../insight/breakdown.js";
import { metricTrend } from "../../insight/metrics.js";
import { pastQuality } from "../../insight/past-quality.js";
import { examine, METRICS } from "../../insight/quality.js";
import { requestsOf } from "../../insight/requests.js";
import { countStates } from "../../insight/states.js";
import { tokensUncutIn, type View } from "../../insight/view.js";
import { compareSnapshots } from "../../snapshots/compare.js";
import { listSnapshots } from "../../snapshots/snapshot.js";
import type { Memory, Thread } from "../../threads/index.js";
import { accessThread } from "../../threads/internal.js";
import { contextPage, logPage, standingsOf } from "./listings.js";
import { viewCache } from "./views.js";

const text = z.string(must("given"));
const whole = z.coerce.number(must("a whole number")).int().min(0);
const page = whole.min(1).optional();

const RECALL_PAGE_TOKENS = 8000;
const MAX_DIFF_ROWS = 200;
const TREND_POINTS = 50;

const examined = oncePer(examine);
const sampled = oncePer(pastQuality);
const requested = oncePer(requestsOf);

function route<Shape extends z.ZodRawShape, T>(
  shape: Shape,
  answer: (query: z.output<z.ZodObject<Shape>>) => Promise<T>,
) {
  const schema = z.object(shape);
  return (query: unknown): Promise<T> => {
    checkOptions(query, schema, { code: "invalid_input" });
    return answer(schema.parse(query));
  };
}

/** Each metric, oldest first: as `assessQuality` recorded it, or else at points along the thread. */
async function trendsOf(thread: Thread, view: View) {
  const recorded = await Promise.all(METRICS.map((name) => metricTrend(thread, name, { window: TREND_POINTS })));
  const isRecorded = recorded.every((points) => points.length > 1);
  const samples = isRecorded ? [] : await sampled(view);
  const metrics = METRICS.map((name, at) => ({
    name,
    values: isRecorded
      ? (recorded[at] ?? []).map(({ value }) => value).reverse()
      : samples.map((one) => one.quality[name]),
  }));
  return { isRecorded, since: samples[0]?.seq, metrics };
}

export function pageRoutes(memory: Memory, now: number | undefined) {
  const viewOf = viewCache(now);
  const open = async (id: string): Promise<Thread> => {
    const thread = await memory.getThread(id);
    if (thread) return thread;
    throw new ThreadfoldError(
      "not_found",
      `There is no thread ${quoted(id)}. It may have expired. Choose one from the list.`,
    );
  };
  const see = async (id: string): Promise<View> => viewOf(await open(id));

  return {
    threads: route({ project: text.optional(), cursor: text.optional() }, (query) => memory.listThreads(query)),
    info: route({ id: text }, async ({ id }) => (await open(id)).info()),
    summary: route({ id: text }, async ({ id }) => {
      const view = await see(id);
      const { format, model, compactions } = view.planned.report;
      const [tokens, toolOutputs, states] = [breakdownOf(view), toolOutputsOf(view), countStates(view)];
      const tokensUncut = Math.max(tokens.total, tokensUncutIn(view));
      const { budget } = view;
      return {
        format,
        model,
        budget,
        compactions,
        tokens,
        tokensUncut,
        toolOutputs,
        states,
        ...(await examined(view)),
      };
    }),
    requests: route({ id: text }, async ({ id }) => requested(await see(id))),
    trends: route({ id: text }, async ({ id }) => {
      const thread = await open(id);
      return trendsOf(thread, await viewOf(thread));
    }),
    log: route({ id: text, page, seq: whole.optional() }, async ({ id, ...wanted }) =>
      accessThread(await open(id)).read((branch) => logPage(branch, wanted)),
    ),
    standings: route(
      { id: text, seqs: text.regex(/^\d{1,15}(,\d{1,15}){0,10000}$/, must("numbers between commas")) },
      async ({ id, seqs }) => standingsOf(await see(id), seqs.split(",").map(Number)),
    ),
    context: route({ id: text, page }, async (query) => contextPage(await see(query.id), query.page)),
    original: route({ id: text, handle: text, offset: whole.optional() }, async ({ id, handle, offset }) =>
      (await open(id)).recall(handle, { offset, maxTokens: RECALL_PAGE_TOKENS }),
    ),
    search: route({ id: text, query: text }, async ({ id, query }) => (await open(id)).search(query, { limit: 30 })),
    snapshots: route({ id: text }, async ({ id }) => listSnapshots(await open(id))),
    difference: route({ id: text, from: text, to: text }, async ({ id, from, to }) => {
      const diff = await compareSnapshots(await open(id), from, to);
      const first = <T>(rows: readonly T[]) => ({ count: rows.length, rows: rows.slice(0, MAX_DIFF_ROWS) });
      return { ...diff, added: first(diff.added), removed: first(diff.removed), changed: first(diff.changed) };
    }),
  };
}

export type PageRoutes = ReturnType<typeof pageRoutes>;
