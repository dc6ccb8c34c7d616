import { rangeHandle } from "../core/handles.js";
import { abbreviate, formatCount, oneLine, percent, plural } from "../core/text.js";
import type { Forecast } from "../insight/forecast.js";
import type { Inspection } from "../insight/inspect.js";
import type { Issue } from "../insight/issues.js";
import { KIND_LABELS, METRIC_LABELS } from "../insight/labels.js";
import type { Quality } from "../insight/quality.js";
import type { CompactionEntry } from "../insight/trail.js";
import { drawAgentCompactions, type ShownCompaction } from "./agent-compactions.js";
import { describeBudgetSource } from "./budget-source.js";
import { table, timestamp } from "./terminal.js";

interface InspectionReport extends Inspection {
  readonly quality: Quality;
  readonly issues: readonly Issue[];
  readonly forecast: Forecast | undefined;
  readonly agentCompactions?: readonly ShownCompaction[];
}

/** Which of the long lists to print in full. */
export interface Detail {
  readonly messages?: boolean;
  readonly compactions?: boolean;
}

const BAR_WIDTH = 30;
const MAX_TOOLS = 5;
const MAX_COMPACTIONS = 3;

function bar(part: number, whole: number): string {
  const filled = Math.min(BAR_WIDTH, Math.round((BAR_WIDTH * part) / Math.max(1, whole)));
  return "█".repeat(filled).padEnd(BAR_WIDTH, "░");
}

const barRow = (label: string, part: number, whole: number): string[] => [
  `  ${label}`,
  formatCount(part),
  percent(part, whole),
  bar(part, whole),
];

function drawTokens({
  tokens: { total, byKind },
  toolOutputs,
  budget,
  budgetSource,
  format,
  model,
}: InspectionReport): string {
  const size =
    budget === undefined
      ? ", with no budget to cut it to"
      : ` of ${formatCount(budget)} (${percent(total, budget)})${describeBudgetSource(budgetSource)}`;
  const rows = KIND_LABELS.filter(([kind]) => byKind[kind] > 0).flatMap(([kind, label]) => [
    barRow(label, byKind[kind], total),
    ...(kind === "results" ? toolOutputs.byTool.slice(0, MAX_TOOLS) : []).map(({ tool, outputs, tokens }) =>
      barRow(`  ${abbreviate(oneLine(tool), 24)} ×${outputs}`, tokens, total),
    ),
  ]);
  return [
    `Context: ${plural(total, "token")}${size}; ${format}; ${oneLine(model ?? "o200k")}`,
    ...(rows.length > 0 ? [table(rows, "lrrl")] : []),
    ...(toolOutputs.total > 0
      ? [
          `  Of the tool outputs, ${formatCount(toolOutputs.prunable)} tokens may be cut and ${formatCount(toolOutputs.protected)} are protected.`,
        ]
      : []),
  ].join("\n");
}

function drawMessages({ messages }: InspectionReport, isWhole: boolean | undefined): string {
  const counts = (["whole", "clipped", "pruned", "folded"] as const)
    .map((wanted) => [messages.filter(({ state }) => state === wanted).length, wanted] as const)
    .flatMap(([count, state]) => (count > 0 ? `${formatCount(count)} ${state}` : []));
  const title = `Messages: ${counts.join(", ") || "none"}`;
  if (!isWhole || messages.length === 0) return title;
  let from: number | undefined;
  const rows = messages.flatMap(({ seq, role, state, tokens, reason = "" }, at) => {
    if (state !== "folded") return [[`  #${seq}`, role, state, formatCount(tokens), reason]];
    from ??= seq;
    if (messages[at + 1]?.state === state && messages[at + 1]?.reason === reason) return [];
    const row = [`  ${rangeHandle(from, seq)}`, from === seq ? role : "", state, "", reason];
    from = undefined;
    return [row];
  });
  return `${title}\n${table(rows, "lllrl")}`;
}

function drawCompaction(entry: CompactionEntry, isWhole: boolean | undefined): string[][] {
  const { number, at, cause, seq, tokensBefore, tokensAfter, cuts } = entry;
  const counted = (kind: "clip" | "prune", done: string): string[] => {
    const count = cuts.filter((cut) => cut.kind === kind).length;
    return count > 0 ? [`${done} ${formatCount(count)}`] : [];
  };
  const folds = cuts.filter(({ kind }) => kind === "fold").map(({ handle }) => handle);
  const did = [
    ...(folds.length > 0 ? [`folded ${folds.join(", ")}`] : []),
    ...counted("prune", "pruned"),
    ...counted("clip", "clipped"),
  ];
  const figures = `${formatCount(tokensBefore)} → ${formatCount(tokensAfter)}`;
  const row = [
    `  ${number}.`,
    `${cause} at #${seq}${at ? `, ${timestamp(at)}` : ""}`,
    figures,
    isWhole ? "" : abbreviate(did.join("; "), 60),
  ];
  return [row, ...(isWhole ? cuts : []).map(({ kind, handle, reason }) => ["", `  ${kind} ${handle}`, "", reason])];
}

function drawCompactions({ compactions, forecast }: InspectionReport, isWhole: boolean | undefined): string {
  const shown = isWhole ? compactions : compactions.slice(-MAX_COMPACTIONS);
  const more = shown.length < compactions.length ? ` (the last ${shown.length}; --compactions lists all)` : "";
  const next =
    forecast && Number.isFinite(forecast.turnsLeft)
      ? [
          `  The next is about ${plural(forecast.turnsLeft + 1, "turn")} away, at ${formatCount(forecast.growthPerTurn)} tokens a turn.`,
        ]
      : [];
  const rows = shown.flatMap((entry) => drawCompaction(entry, isWhole));
  return [
    `Compactions: ${compactions.length || "none"}${more}`,
    ...(rows.length > 0 ? [table(rows, "rlrl")] : []),
    ...next,
  ].join("\n");
}

function drawHealth({ quality }: InspectionReport): string {
  const rows = METRIC_LABELS.map(([name, label]) => [`  ${label}`, quality[name].toFixed(2), bar(quality[name], 1)]);
  return `Health: ${quality.health}\n${table(rows, "lrl")}`;
}

function drawIssues({ issues }: InspectionReport): string {
  const rows = issues.flatMap(({ severity, description, suggestedFix }) => [
    [`  ${severity}`, description],
    ["", `→ ${suggestedFix}`],
  ]);
  return issues.length === 0 ? "Issues: none" : `Issues: ${issues.length}\n${table(rows, "ll")}`;
}

export const drawInspection = (findings: InspectionReport, detail: Detail): string =>
  [
    drawTokens(findings),
    drawMessages(findings, detail.messages),
    drawCompactions(findings, detail.compactions),
    ...(findings.agentCompactions ? [drawAgentCompactions(findings.agentCompactions, detail.compactions)] : []),
    drawHealth(findings),
    drawIssues(findings),
  ].join("\n\n");
