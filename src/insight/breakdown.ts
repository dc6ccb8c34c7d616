import { newestIn, protectedIn } from "../compaction/keep.js";
import { listOutputs, shown } from "../compaction/slot.js";
import { mediaIn, type Part, type Role } from "../core/message.js";
import { shareOf, sum } from "../core/sum.js";
import { envelopeIn, type View } from "./view.js";

/** The context's tokens, by threadfold's own count. `byRole` and `byKind` each add up to `total`. */
export interface TokenBreakdown {
  /** The whole request. */
  readonly total: number;
  /** The tokens of each role. `system` includes the tool definitions, and `user` the digest and recalled passages. */
  readonly byRole: Readonly<Record<Role, number>>;
  /** The tokens of each kind of content. */
  readonly byKind: {
    /** The system prompt, other system messages, and the request's own framing. */
    readonly system: number;
    /** The definitions of the tools. */
    readonly toolDefinitions: number;
    /** The digest, and the passages that automatic recall has brought back. */
    readonly digest: number;
    /** What the user and the assistant said. */
    readonly text: number;
    /** The model's reasoning. */
    readonly reasoning: number;
    /** Tool calls. */
    readonly calls: number;
    /** Tool outputs. */
    readonly results: number;
    /** Images, audio and files. */
    readonly media: number;
    /** A provider's own items, such as a server tool's work. */
    readonly other: number;
  };
}

/** How much of the context one tool's outputs take. */
export interface ToolTokens {
  /** The tool's name. */
  readonly tool: string;
  /** How many of its outputs are in the context. */
  readonly outputs: number;
  /** The tokens that those outputs take. */
  readonly tokens: number;
}

/** How much of the context tool outputs take. */
export interface ToolOutputTokens {
  /** The tokens of all tool outputs. */
  readonly total: number;
  /** The outputs of each tool, the largest total first. */
  readonly byTool: readonly ToolTokens[];
  /** The tokens of the outputs that a compaction may cut. */
  readonly prunable: number;
  /** The tokens of the outputs that are pinned, protected by the policy, or in the newest exchange. */
  readonly protected: number;
  /** `prunable` as a percentage of `total`. */
  readonly prunablePercent: number;
}

const KINDS = {
  text: "text",
  reasoning: "reasoning",
  call: "calls",
  result: "results",
  media: "media",
  opaque: "other",
} as const satisfies Record<Part["type"], string>;

export function breakDownTokens(view: View): TokenBreakdown {
  const {
    tokens: total,
    messages,
    plan,
    history: { settings },
  } = view.planned;
  const { meter } = settings;
  const { tools } = meter.envelope(envelopeIn(view));
  const outside = total - sum(messages, meter.message);
  const byRole = { system: outside, user: 0, assistant: 0, tool: 0 };
  const [system, toolDefinitions] = [outside - tools, tools];
  const byKind = {
    system,
    toolDefinitions,
    digest: 0,
    text: 0,
    reasoning: 0,
    calls: 0,
    results: 0,
    media: 0,
    other: 0,
  };
  const ofFolded = new Set(
    [plan.digest, ...plan.recalled.map(({ message }) => message)].flatMap((one) => one?.parts ?? []),
  );
  for (const message of messages) {
    const isSystem = message.role === "system" || message.from === "system";
    const ofName = meter.message(message) - sum(message.parts, meter.part);
    byRole[message.role] += ofName;
    byKind[isSystem ? "system" : "text"] += ofName;
    for (const part of message.parts) {
      const media = part.type === "media" ? meter.part(part) : sum(mediaIn(part), meter.media);
      const kind = ofFolded.has(part) ? "digest" : isSystem ? "system" : KINDS[part.type];
      byRole[part.type === "result" ? "tool" : message.role] += meter.part(part);
      byKind[kind] += meter.part(part) - media;
      byKind.media += media;
    }
  }
  return { total, byRole, byKind };
}

export function measureToolOutputs({
  planned: {
    plan,
    history: { settings },
  },
}: View): ToolOutputTokens {
  const safe = protectedIn(plan.slots, settings);
  const newest = newestIn(plan.slots);
  const tools = new Map<string, { tool: string; outputs: number; tokens: number }>();
  let [total, prunable] = [0, 0];
  for (const slot of plan.slots)
    for (const { result, call, isProtected } of listOutputs(slot, settings.policy)) {
      const current = shown(slot, result);
      if (!current) continue;
      const [tool, size] = [call?.name ?? result.name ?? "unknown", settings.meter.part(current)];
      const { outputs = 0, tokens = 0 } = tools.get(tool) ?? {};
      tools.set(tool, { tool, outputs: outputs + 1, tokens: tokens + size });
      total += size;
      if (!isProtected && slot !== newest && !safe.has(slot)) prunable += size;
    }
  const byTool = [...tools.values()].sort((a, b) => b.tokens - a.tokens);
  const prunablePercent = Math.round(1000 * shareOf(prunable, total)) / 10;
  return { total, byTool, prunable, protected: total - prunable, prunablePercent };
}
