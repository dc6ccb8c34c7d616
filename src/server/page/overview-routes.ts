// The routes for a thread's figures.

import { oncePer } from "../../core/once.js";
import { breakDownTokens, measureToolOutputs } from "../../insight/breakdown.js";
import { metricTrend } from "../../insight/metrics.js";
import { pastQuality } from "../../insight/past-quality.js";
import { examine, METRICS } from "../../insight/quality.js";
import { listPastRequests } from "../../insight/requests.js";
import { countStates } from "../../insight/states.js";
import { tokensUncutIn, type View } from "../../insight/view.js";
import { listAgentCompactions } from "../../log/index.js";
import type { Thread } from "../../threads/index.js";
import type { Reader } from "./reader.js";
import { BRANCH, route } from "./route.js";

const TREND_POINTS = 50;

const examined = oncePer(examine);
const sampled = oncePer(pastQuality);
const requested = oncePer(listPastRequests);

/** Each metric, oldest first: as `assessQuality` recorded it, or else at points along the thread. */
async function readTrends(thread: Thread, view: View) {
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

async function summarize(view: View) {
  const { format, model, compactions } = view.planned.report;
  const [tokens, toolOutputs, states] = [breakDownTokens(view), measureToolOutputs(view), countStates(view)];
  const tokensUncut = Math.max(tokens.total, tokensUncutIn(view));
  const { budget } = view;
  return { format, model, budget, compactions, tokens, tokensUncut, toolOutputs, states, ...(await examined(view)) };
}

export function overviewRoutes(reader: Reader) {
  return {
    summary: route(BRANCH, async (address) => summarize(await reader.view(address))),
    requests: route(BRANCH, async (address) => requested(await reader.view(address))),
    "agent-compactions": route(BRANCH, (address) => reader.read(address, listAgentCompactions)),
    trends: route(BRANCH, async (address) => readTrends(await reader.open(address.id), await reader.view(address))),
  };
}
