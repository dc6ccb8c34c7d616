import { useEffect, useRef, useState } from "preact/hooks";
import type UPlot from "uplot";
import { linkToRequest } from "./place.js";
import { type ChartData, createPlot, PLOT_HEIGHT, toPlotData } from "./plot.js";
import { formatCount, plural } from "./words.js";

/** A press that moves further than this, in pixels, is a drag to zoom. */
const MAX_CLICK_MOVE = 4;

function isZoomed({ scales: { x }, data: [seqs] }: UPlot): boolean {
  return (x?.min ?? 0) > (seqs[0] ?? 0) || (x?.max ?? Number.POSITIVE_INFINITY) < (seqs[seqs.length - 1] ?? 0);
}

/** A click on it opens the nearest request, and so does Enter on the one that the arrow keys have chosen. */
export function Chart(chartData: ChartData) {
  const { requests, budget, agentSeqs, isSimulated } = chartData;
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot | undefined>(undefined);
  const latest = useRef(chartData);
  latest.current = chartData;
  const [chosen, setChosen] = useState<number | undefined>(undefined);

  useEffect(() => {
    const element = holder.current;
    if (!element) return undefined;
    const chart = createPlot(() => latest.current, element);
    plot.current = chart;
    let pressedAt = 0;
    chart.over.addEventListener("pointerdown", ({ clientX }) => {
      pressedAt = clientX;
      element.focus({ preventScroll: true });
    });
    chart.over.addEventListener("click", ({ clientX, offsetX }) => {
      const request = latest.current.requests[chart.posToIdx(offsetX)];
      if (request && Math.abs(clientX - pressedAt) <= MAX_CLICK_MOVE) location.assign(linkToRequest(request.reply));
    });
    const resizing = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height: PLOT_HEIGHT }));
    resizing.observe(element);
    const [scheme, redraw] = [matchMedia("(prefers-color-scheme: dark)"), () => chart.redraw(false)];
    scheme.addEventListener("change", redraw);
    return () => {
      scheme.removeEventListener("change", redraw);
      resizing.disconnect();
      chart.destroy();
    };
  }, [budget === undefined, agentSeqs.length > 0, isSimulated]);

  useEffect(() => {
    const chart = plot.current;
    const keepsZoom = chart !== undefined && isZoomed(chart);
    chart?.setData(toPlotData(latest.current), !keepsZoom);
    if (keepsZoom) chart.redraw();
  }, [requests, budget, agentSeqs.join()]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const last = requests.length - 1;
    const at = Math.min(last, chosen ?? last);
    if (event.altKey || event.metaKey || event.ctrlKey) return;
    if (event.key === "Enter") location.assign(linkToRequest(requests[at]?.reply));
    if (event.key === "Escape") plot.current?.setData(toPlotData(chartData));
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
    const [request, chart] = [requests[to ?? -1], plot.current];
    if (!request || !chart) return;
    event.preventDefault();
    setChosen(to);
    chart.setCursor({ left: chart.valToPos(request.seq, "x"), top: chart.valToPos(request.tokens, "y") });
  };
  const most = formatCount(Math.max(...requests.map(({ tokens }) => tokens)));
  const request = requests[chosen ?? -1];
  return (
    <>
      <div
        ref={holder}
        class="chart"
        role="img"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys choose one of its points
        tabIndex={0}
        aria-label={`${plural(requests.length, "request")}, the largest of ${most} tokens`}
        onKeyDown={onKeyDown}
      />
      <div class="small" role="status">
        {request &&
          `${request.reply ? `The request before #${request.reply}` : "The next request"}: ${plural(request.tokens, "token")}. Enter opens it.`}
      </div>
    </>
  );
}
