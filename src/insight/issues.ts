import type { JsonObject } from "../core/json.js";
import { abbreviate, formatCount, percent, plural, quoted } from "../core/text.js";
import type { AnyThread } from "../threads/index.js";
import { findLoop, type Loop } from "./loop.js";
import { type Reading, type Readings, takeReadings } from "./readings.js";
import { type View, withView } from "./view.js";

const SEVERITIES = ["error", "warning", "info"] as const;

/** How serious an issue is. */
export type Severity = (typeof SEVERITIES)[number];

/** A problem with a thread's context. */
export interface Issue {
  /** The kind of problem. */
  readonly type: "high_redundancy" | "staleness" | "low_density" | "lost_errors" | "over_protection" | "call_loop";
  /** How serious it is. */
  readonly severity: Severity;
  /** The problem, in a sentence. */
  readonly description: string;
  /** How many messages, outputs or tool calls it concerns. */
  readonly affectedCount: number;
  /** What to do about it. */
  readonly suggestedFix: string;
  /** The measurements behind it, and the `handles` of the latest 20 messages or outputs that it concerns. */
  readonly details: JsonObject & { readonly handles: readonly string[] };
}

/** The least value that has each severity. docs/measurements.md says how often recorded sessions reach them. */
type Levels = Partial<Record<Severity, number>>;

const LEVELS = {
  redundancy: { info: 0.15, warning: 0.25, error: 0.6 },
  staleness: { info: 0.3, warning: 0.5 },
  /** Repetition is 1 minus the density. */
  repetition: { info: 0.7, warning: 0.8 },
  lostErrors: { info: 1, warning: 3 },
  /** Shares of the budget. At the error level, a compaction has little left to cut. */
  protection: { warning: 0.6, error: 0.85 },
  stuckCalls: { warning: 3, error: 5 },
  repeatedCalls: { info: 4 },
} satisfies Record<string, Levels>;

/** Findings under this many tokens are ignored, because a large share of a short history costs next to nothing. */
const MIN_TOKENS = 400;

/** A history that is nearly all protected will overflow sooner or later, once it is more than a few turns. */
const MOSTLY_PROTECTED = { share: 0.8, messages: 10 };

const ERRORS_TOO = "Turn keepErrors off to cut errors too.";

const MAX_HANDLES = 20;

const findSeverity = (value: number, levels: Levels): Severity | undefined =>
  SEVERITIES.find((severity) => value >= (levels[severity] ?? Number.POSITIVE_INFINITY));

const findSeverityIfLarge = (value: number, { tokens }: Reading, levels: Levels): Severity | undefined =>
  tokens < MIN_TOKENS ? undefined : findSeverity(value, levels);

interface Finding extends Pick<Issue, "description" | "suggestedFix"> {
  /** `undefined` where all is well. */
  readonly severity: Severity | undefined;
  readonly details: Issue["details"];
}

function redundancy({ redundancy: reading }: Readings): Finding {
  const { value, tokens, prunable, handles } = reading;
  return {
    severity: findSeverityIfLarge(value, reading, LEVELS.redundancy),
    description: `${percent(value)} of the history (${plural(tokens, "token")}) repeats other messages in it.`,
    suggestedFix:
      prunable >= tokens / 2
        ? `Run cleanUp with execute to prune the duplicate outputs, which frees up to ${plural(prunable, "token")}. ${ERRORS_TOO}`
        : "Stop appending the same text: put it in the system prompt, or send it as a tail. To fold the copies, run compact.",
    details: { redundancyRatio: value, tokens, handles },
  };
}

function staleness({ staleness: reading }: Readings): Finding {
  const { value, tokens, handles } = reading;
  return {
    severity: findSeverityIfLarge(value, reading, LEVELS.staleness),
    description: `${percent(value)} of the history (${plural(tokens, "token")}) is over a day old, or has been superseded.`,
    suggestedFix: `Run cleanUp with execute to fold the old exchanges and prune the superseded reads. ${ERRORS_TOO}`,
    details: { staleness: value, tokens, handles },
  };
}

function density({ density: reading }: Readings): Finding {
  const { value, tokens, handles } = reading;
  return {
    severity: findSeverityIfLarge(1 - value, reading, LEVELS.repetition),
    description: `Only ${percent(value)} of the history's wording is new. The rest has been said before.`,
    suggestedFix:
      "Run compact to fold the repetitive messages. If they are logs, set policy.maxToolOutputTokens to clip them as they arrive.",
    details: { informationDensity: value, tokens, handles },
  };
}

function lostErrors({ errors: { value, open, handles } }: Readings): Finding {
  return {
    severity: findSeverity(handles.length, LEVELS.lostErrors),
    description: `The model can no longer see ${formatCount(handles.length)} of ${plural(open, "recent error")} that no later call has tried again.`,
    suggestedFix: `Recall ${handles.at(-1)} to see if it still matters. Give the model recallTool, or pin such errors as you append them.`,
    details: { errorPreservationRate: value, handles },
  };
}

function protection({ protection: reading }: Readings, { planned, budget, refusal }: View): Finding {
  const { value, tokens, handles } = reading;
  const { fixedTokens } = planned.history;
  const details = { protectedRatio: value, tokens, fixedTokens, handles };
  if (refusal) return { severity: "error", description: "No request fits the budget.", suggestedFix: refusal, details };
  const isMostOfHistory = value >= MOSTLY_PROTECTED.share && handles.length >= MOSTLY_PROTECTED.messages;
  const severity = budget && findSeverity((fixedTokens + tokens) / budget, LEVELS.protection);
  return {
    severity: severity || (isMostOfHistory ? "info" : undefined),
    description: severity
      ? `${percent(fixedTokens + tokens, budget)} of the budget cannot be cut: ${formatCount(fixedTokens)} tokens of prompt and tools, and ${formatCount(tokens)} of protected messages. Compactions will be frequent.`
      : `${percent(value)} of the history is protected, so a compaction would have little to cut.`,
    suggestedFix:
      severity && fixedTokens > tokens
        ? "Raise the budget, shorten the system prompt or send fewer tools."
        : "Pin fewer messages, narrow policy.protectTurns and policy.protectedTools, or raise the budget.",
    details,
  };
}

function callLoop({ tool, arguments: input, handles, isStuck }: Loop): Finding {
  return {
    severity: findSeverity(handles.length, isStuck ? LEVELS.stuckCalls : LEVELS.repeatedCalls),
    description: `The tool ${quoted(tool)} was called ${handles.length} times with the same arguments${isStuck ? " and the same outcome" : ""}.`,
    suggestedFix: "Tell the model that it has tried this already, and suggest another approach.",
    details: { tool, arguments: abbreviate(input, 200), handles },
  };
}

export async function findIssues(view: View, readings: Readings): Promise<Issue[]> {
  const loop = await findLoop(view);
  const findings: [Issue["type"], Finding | undefined][] = [
    ["call_loop", loop && callLoop(loop)],
    ["over_protection", protection(readings, view)],
    ["lost_errors", lostErrors(readings)],
    ["high_redundancy", redundancy(readings)],
    ["staleness", staleness(readings)],
    ["low_density", density(readings)],
  ];
  return SEVERITIES.flatMap((severity) =>
    findings.flatMap(([type, finding]) => {
      if (finding?.severity !== severity) return [];
      const { description, suggestedFix, details } = finding;
      const handles = details.handles.slice(-MAX_HANDLES);
      return {
        type,
        severity,
        description,
        affectedCount: details.handles.length,
        suggestedFix,
        details: { ...details, handles },
      };
    }),
  );
}

/**
 * Returns the problems with the thread's context, the most severe first, each with a suggested fix. A healthy thread
 * has none.
 *
 * @throws {ThreadfoldError} `invalid_input` if `thread` is not a thread.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { detectIssues } from "threadfold/insight";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread({ budget: 8000 });
 * await thread.append({ role: "user", content: "Deploy it." });
 * for (const id of ["a", "b", "c"])
 *   await thread.append([
 *     { role: "assistant", tool_calls: [{ id, type: "function", function: { name: "deploy", arguments: "{}" } }] },
 *     { role: "tool", tool_call_id: id, content: "Error: permission denied" },
 *   ]);
 *
 * for (const { type, description } of await detectIssues(thread)) console.log(type, description);
 * ```
 * ```text
 * call_loop The tool "deploy" was called 3 times with the same arguments and the same outcome.
 * ```
 */
export async function detectIssues(thread: AnyThread): Promise<Issue[]> {
  return withView(thread, async (view) => findIssues(view, await takeReadings(view)));
}
