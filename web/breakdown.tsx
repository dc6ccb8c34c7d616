import { KIND_LABELS } from "../src/insight/labels.js";
import type { Answer } from "./api.js";
import { Card } from "./parts.js";
import { formatCount, percent } from "./words.js";

type Summary = Answer<"summary">;

const MAX_TOOLS = 4;

function Share({ label, tokens, total, isPart }: { label: string; tokens: number; total: number; isPart?: boolean }) {
  return (
    <tr class={isPart ? "part" : undefined}>
      <th scope="row">{label}</th>
      <td class="bar">
        <span style={{ width: `${(100 * tokens) / total}%` }} />
      </td>
      <td class="number">{formatCount(tokens)}</td>
      <td class="number quiet">{percent(tokens, total)}</td>
    </tr>
  );
}

export function Breakdown({ summary: { tokens, toolOutputs } }: { summary: Summary }) {
  const { total, byKind } = tokens;
  return (
    <Card title="What is in the context">
      <table class="measures">
        <tbody>
          {KIND_LABELS.filter(([kind]) => byKind[kind] > 0).map(([kind, label]) => [
            <Share key={kind} label={label} tokens={byKind[kind]} total={total} />,
            (kind === "results" ? toolOutputs.byTool.slice(0, MAX_TOOLS) : []).map(({ tool, tokens }) => (
              <Share key={tool} label={tool} tokens={tokens} total={total} isPart />
            )),
          ])}
        </tbody>
      </table>
    </Card>
  );
}
