import { useEffect, useRef } from "preact/hooks";
import UPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import type { Answer } from "./api.js";
import { formatCount, plural, shortCount } from "./words.js";

interface Charted {
  readonly requests: Answer<"requests">["requests"];
  readonly budget: number | undefined;
}

const HEIGHT = 250;

/** A budget further above the requests than this would flatten them, so it is left off the scale. */
const MAX_HEADROOM = 4;

/** A canvas knows nothing of the page's colours, so each is looked up as it is drawn. */
const colour = (name: string) => () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function plot({ requests, budget }: Charted, element: HTMLElement): UPlot {
  const value = (_: UPlot, count: number | null) => (count === null ? "–" : formatCount(count));
  const axis = { stroke: colour("quiet"), grid: { stroke: colour("line"), width: 1 }, ticks: { show: false } };
  const points = { show: requests.length < 3 };
  const most = Math.max(...requests.map(({ tokens }) => tokens));
  const top = budget && budget < most * MAX_HEADROOM ? Math.max(budget, most) : most;
  const series: UPlot.Series[] = [
    { label: "Message", value: (_, seq) => (seq === null ? "–" : `#${seq}`) },
    { label: "Tokens", value, points, stroke: colour("accent"), width: 2 },
    { label: "From the cache", value, points: { show: false }, fill: colour("cached"), width: 0 },
    {
      label: "Budget",
      value,
      points: { show: false },
      stroke: colour("bad"),
      dash: [6, 4],
      show: budget !== undefined,
    },
    {
      label: "Compaction",
      value: (_, count) => (count === null ? "–" : "yes"),
      stroke: colour("clipped"),
      fill: colour("clipped"),
      paths: () => null,
      points: { show: true, size: 7, fill: colour("clipped") },
    },
  ];
  const options: UPlot.Options = {
    width: element.clientWidth,
    height: HEIGHT,
    scales: { x: { time: false }, y: { range: [0, top * 1.06] } },
    axes: [
      { ...axis, size: 30, values: (_, seqs) => seqs.map((seq) => (Number.isInteger(seq) ? `#${seq}` : "")) },
      { ...axis, values: (_, counts) => counts.map(shortCount) },
    ],
    series,
  };
  const data: UPlot.AlignedData = [
    requests.map(({ seq }) => seq),
    requests.map(({ tokens }) => tokens),
    requests.map(({ cachedTokens }) => cachedTokens),
    requests.map(() => budget ?? null),
    requests.map(({ isCompacted, tokens }) => (isCompacted ? tokens : null)),
  ];
  return new UPlot(options, data, element);
}

export function Chart({ requests, budget }: Charted) {
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = holder.current;
    if (!element) return undefined;
    const chart = plot({ requests, budget }, element);
    const resizing = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height: HEIGHT }));
    resizing.observe(element);
    const [scheme, redraw] = [matchMedia("(prefers-color-scheme: dark)"), () => chart.redraw(false)];
    scheme.addEventListener("change", redraw);
    return () => {
      scheme.removeEventListener("change", redraw);
      resizing.disconnect();
      chart.destroy();
    };
  }, [requests, budget]);
  const most = formatCount(Math.max(...requests.map(({ tokens }) => tokens)));
  return (
    <div
      ref={holder}
      class="chart"
      role="img"
      aria-label={`${plural(requests.length, "request")}, the largest of ${most} tokens`}
    />
  );
}
