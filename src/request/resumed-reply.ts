// A token that resumes a reply is valid only for the same request as before, with the partial reply at its end. So the
// history is fitted without the reply, as it was the first time, and the reply is then appended unchanged. The reply
// counts as output, for which the budget already leaves space.
import { listOf, objectOf } from "../core/json.js";
import { sum } from "../core/sum.js";
import { copyValue } from "../core/values.js";
import type { Entry } from "./entries.js";
import type { Report } from "./report.js";
import type { Route } from "./route.js";
import type { RequestSettings } from "./settings.js";

/** Splits the entries into those of the earlier request and those of the reply that is being resumed. */
export function splitResumed(
  entries: readonly Entry[],
  { envelope, request, destination }: Route,
): [readonly Entry[], readonly Entry[]] {
  if (!envelope.resumesReply || destination.codec !== request.codec) return [entries, []];
  const end = entries.findLastIndex(({ original }) => original.role !== "assistant") + 1;
  return end === 0 ? [entries, []] : [entries.slice(0, end), entries.slice(end)];
}

interface WrittenRequest {
  readonly request: unknown;
  readonly report: Report;
  readonly tokens: number;
  readonly sources: readonly number[];
}

export function withResumed<T extends WrittenRequest>(
  built: T,
  resumed: readonly Entry[],
  { route, meter }: RequestSettings,
): T {
  const [body, reply] = [objectOf(built.request), resumed.map(({ original }) => original)];
  const { key, messages } = route.destination.codec.history(body);
  const tokens = sum(reply, meter.message);
  const { tokensBefore, tokensAfter } = built.report;
  return {
    ...built,
    request: { ...body, [key]: [...listOf(messages), ...reply.map(({ raw }) => copyValue(raw))] },
    report: { ...built.report, tokensBefore: tokensBefore + tokens, tokensAfter: tokensAfter + tokens },
    tokens: built.tokens + tokens,
    sources: [...built.sources, ...reply.map(({ seq }) => seq)],
  };
}
