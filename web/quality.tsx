import { METRIC_LABELS, METRIC_NOTES } from "../src/insight/labels.js";
import { type Answer, useAnswer } from "./api.js";
import { Badge, Card, Handle } from "./parts.js";
import type { ShownThread } from "./shown-thread.js";
import { percent } from "./words.js";

type Summary = Answer<"summary">;

const MAX_HANDLES = 6;

/** From 0 at the bottom to 1 at the top. */
function Trend({ values }: { values: readonly number[] }) {
  if (values.length < 2) return null;
  const points = values.map((value, at) => `${(100 * at) / (values.length - 1)},${21 - 20 * value}`);
  return (
    <svg viewBox="0 0 100 22" preserveAspectRatio="none" role="img">
      <title>{values.map((value) => percent(value)).join(", ")}</title>
      <polygon points={`0,22 ${points.join(" ")} 100,22`} />
      <polyline points={points.join(" ")} />
    </svg>
  );
}

function describeTrends({ data, error }: { data?: Answer<"trends">; error?: string }): string {
  if (!data) return error ?? "Working out the trends…";
  if (data.isRecorded) return "Trends as assessQuality recorded them";
  return data.since === undefined
    ? "For trends, call assessQuality with record"
    : `Trends since message #${data.since}`;
}

export function Quality({ thread, summary, isDue }: { thread: ShownThread; summary: Summary; isDue: boolean }) {
  const { quality, issues, compactions } = summary;
  // Sampling takes ten dry runs, so the trends follow a growing thread only at each compaction.
  const trends = useAnswer("trends", isDue ? thread.address : undefined, compactions);
  return (
    <Card title="Quality" note={<span class="quiet small">{describeTrends(trends)}</span>}>
      <table class="measures">
        <tbody>
          {METRIC_LABELS.map(([name, label]) => [
            <tr key={name}>
              <th scope="row">{label}</th>
              <td class="bar">
                <Trend values={trends.data?.metrics.find((metric) => metric.name === name)?.values ?? []} />
              </td>
              <td class="number">{percent(quality[name])}</td>
            </tr>,
            <tr key={`${name} note`} class="note">
              <td colSpan={3}>
                {METRIC_NOTES[name].meaning} {METRIC_NOTES[name].advice}
              </td>
            </tr>,
          ])}
        </tbody>
      </table>
      {issues.length === 0 && <p class="quiet">No issues were found, so there is nothing to do.</p>}
      {issues.map(({ type, severity, description, suggestedFix, details }) => (
        <div key={type} class="issue">
          <Badge kind={severity} />
          <div>
            {description}{" "}
            {details.handles.slice(-MAX_HANDLES).map((handle) => [<Handle key={handle} handle={handle} />, " "])}
            <div class="quiet">{suggestedFix}</div>
          </div>
        </div>
      ))}
    </Card>
  );
}
