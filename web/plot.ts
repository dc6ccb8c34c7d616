// How the chart is drawn.
import UPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import type { Answer } from "./api.js";
import { formatCount, shortCount } from "./words.js";

export interface ChartData {
  readonly requests: Answer<"requests">["requests"];
  readonly budget: number | undefined;
  /** The messages after which an agent compacted for itself. */
  readonly agentSeqs: readonly number[];
  /** None of our compactions happened. */
  readonly isSimulated: boolean;
}

export const PLOT_HEIGHT = 250;

/** A budget further above the requests than this would flatten them, so it is left off the scale. */
const MAX_HEADROOM = 4;

/** A canvas knows nothing of the page's colours, so each is looked up as it is drawn. */
const colour = (name: string) => () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function findTop({ requests, budget }: ChartData): number {
  const most = Math.max(...requests.map(({ tokens }) => tokens));
  return budget && budget < most * MAX_HEADROOM ? Math.max(budget, most) : most;
}

export function toPlotData(chartData: ChartData): UPlot.AlignedData {
  const { requests, budget, agentSeqs } = chartData;
  const firstSeq = requests[0]?.seq ?? 0;
  const marked = new Set(
    agentSeqs
      .filter((seq) => seq >= firstSeq)
      .map((after) => requests.find(({ seq }) => seq >= after) ?? requests.at(-1)),
  );
  const top = findTop(chartData);
  return [
    requests.map(({ seq }) => seq),
    requests.map(({ tokens }) => tokens),
    requests.map(({ cachedTokens }) => cachedTokens),
    requests.map(() => budget ?? null),
    requests.map(({ isCompacted, tokens }) => (isCompacted ? tokens : null)),
    ...(agentSeqs.length > 0 ? [requests.map((request) => (marked.has(request) ? top : null))] : []),
  ];
}

export function createPlot(read: () => ChartData, element: HTMLElement): UPlot {
  const { budget, agentSeqs, isSimulated } = read();
  const value = (_: UPlot, count: number | null) => (count === null ? "–" : formatCount(count));
  const yes = (_: UPlot, count: number | null) => (count === null ? "–" : "yes");
  const axis = { stroke: colour("quiet"), grid: { stroke: colour("line"), width: 1 }, ticks: { show: false } };
  const noPoints = { show: false };
  const series: UPlot.Series[] = [
    { label: "Message", value: (_, seq) => (seq === null ? "–" : `#${seq}`) },
    { label: "Tokens", value, points: { show: () => read().requests.length < 3 }, stroke: colour("accent"), width: 2 },
    { label: "From the cache", value, points: noPoints, fill: colour("cached"), width: 0 },
    { label: "Budget", value, points: noPoints, stroke: colour("bad"), dash: [6, 4], show: budget !== undefined },
    {
      label: isSimulated ? "Simulated compaction" : "Compaction",
      value: yes,
      stroke: colour("clipped"),
      fill: colour(isSimulated ? "card" : "clipped"),
      paths: () => null,
      points: { show: true, size: 8, width: 2, fill: colour(isSimulated ? "card" : "clipped") },
    },
  ];
  if (agentSeqs.length > 0)
    series.push({
      label: "The agent's own compaction",
      value: yes,
      stroke: colour("pruned"),
      fill: colour("pruned"),
      paths: UPlot.paths.bars?.({ size: [1, 2, 2] }),
      points: noPoints,
    });
  const options: UPlot.Options = {
    width: element.clientWidth,
    height: PLOT_HEIGHT,
    scales: { x: { time: false }, y: { range: () => [0, findTop(read()) * 1.06] } },
    axes: [
      { ...axis, size: 30, values: (_, seqs) => seqs.map((seq) => (Number.isInteger(seq) ? `#${seq}` : "")) },
      { ...axis, values: (_, counts) => counts.map(shortCount) },
    ],
    series,
  };
  return new UPlot(options, toPlotData(read()), element);
}
