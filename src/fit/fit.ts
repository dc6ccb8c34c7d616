import { withDefaults } from "../compaction/policy.js";
import { ThreadfoldError } from "../core/errors.js";
import { checkOptions } from "../core/options.js";
import { sum } from "../core/sum.js";
import { hasOutput, loadOutputSchema } from "../formats/ai-sdk/output.js";
import type { Format } from "../formats/codec.js";
import { type BuiltRequest, buildRequest } from "../request/build-request.js";
import { type FitResult, reportTerms } from "../request/report.js";
import { findRoute } from "../request/route.js";
import type { RequestSettings } from "../request/settings.js";
import { chooseBudget } from "../tokens/models.js";
import { type Conversation, openConversation } from "./memo.js";
import { FIT_OPTIONS, type FitOptions } from "./options.js";

/** A result, with what an adapter needs to find its framework's own messages again. */
export type SourcedResult = Pick<BuiltRequest, "request" | "report" | "sources">;

/** Checks a request, reads it, and gives it a budget. */
export async function readInput(
  input: unknown,
  options: FitOptions,
): Promise<{ conversation: Conversation; settings: RequestSettings }> {
  checkOptions(options, FIT_OPTIONS);
  if (hasOutput(input)) await loadOutputSchema(input);
  const route = findRoute(input, options);
  const { request, envelope, destination } = route;
  if (request.history.length === 0 && !envelope.continuesServerState && !destination.rules.allowsEmptyHistory)
    throw new ThreadfoldError("invalid_input", `${request.historyKey} is empty. A request needs at least one message.`);
  const policy = withDefaults(options.policy);
  if (policy.recall === "project")
    throw new ThreadfoldError(
      "invalid_config",
      'policy.recall is "project", but a request with no thread has no project. Use a thread in a named project, or "thread".',
    );
  const conversation = await openConversation(route, options.counter);
  const limits = { model: destination.model, window: options.window, maxOutputTokens: envelope.maxOutputTokens };
  const budget = await chooseBudget(options.budget, limits);
  return { conversation, settings: { route, meter: conversation.meter, policy, ...budget } };
}

export async function fitWithSources(input: unknown, options: FitOptions): Promise<SourcedResult> {
  const { conversation, settings } = await readInput(input, options);
  const { entries, meter } = conversation;
  const { request, envelope } = settings.route;
  if (envelope.continuesServerState) {
    // The provider holds the rest of such a history, so there is nothing here that could be judged or cut.
    const tokens = meter.envelopeTotal(envelope) + sum(entries, ({ original }) => meter.message(original));
    const report = { ...reportTerms(settings), tokensBefore: tokens, tokensAfter: tokens, compactions: 0, changes: [] };
    return { request: { ...request.body }, report, sources: entries.map(({ original }) => original.seq) };
  }
  const built = buildRequest(entries, conversation, settings);
  conversation.memo = built.memo;
  return built;
}

/**
 * Converts a request body, or a bare array of messages, to the format `to`, and fits it into its budget. Returns the
 * new body and a report, which lists anything that could not be converted. `T` is the type of the new body.
 *
 * @throws {ThreadfoldError} `invalid_input` for an empty or malformed history, `invalid_config` for a wrong option or
 * when there is neither a budget nor a known model, `too_large` past 500,000 messages or 256 MB, or `cannot_fit` when
 * what must be kept is over the budget.
 *
 * @example
 * ```ts
 * import { fit } from "threadfold";
 *
 * const body = { model: "gpt-5", messages: [{ role: "user", content: "Hello." }] };
 * const { request } = await fit(body, { to: "gemini", model: "gemini-2.5-pro" });
 * console.log(JSON.stringify(request.contents));
 * ```
 * ```text
 * [{"role":"user","parts":[{"text":"Hello."}]}]
 * ```
 */
export function fit<T = Record<string, unknown>>(
  input: object,
  options: FitOptions & { readonly to: Format },
): Promise<FitResult<T>>;
/**
 * Fits a request body, or a bare array of messages, into its token budget. Returns a `request` of the same shape that
 * its provider accepts, and a `report` of what changed. Pass the whole history on every turn: `fit` stores nothing,
 * never changes its input, and returns the same result for the same input.
 *
 * @throws {ThreadfoldError} `invalid_input` for an empty or malformed history, `invalid_config` for a wrong option or
 * when there is neither a budget nor a known model, `too_large` past 500,000 messages or 256 MB, or `cannot_fit` when
 * what must be kept is over the budget.
 *
 * @example
 * ```ts
 * import { fit } from "threadfold";
 *
 * const messages = [{ role: "user", content: "My booking is QX7731. Help me plan a trip." }];
 * for (let day = 1; day <= 200; day++)
 *   messages.push({ role: "assistant", content: `Day ${day} is planned.` }, { role: "user", content: "And next?" });
 *
 * const { request, report } = await fit({ model: "gpt-5", messages }, { budget: 1000 });
 * console.log(`${report.tokensBefore} → ${report.tokensAfter} tokens`);
 * console.log(request.messages[0]?.content.includes("QX7731")); // The digest still has the booking.
 * ```
 * ```text
 * 4223 → 653 tokens
 * true
 * ```
 */
export function fit<B extends object>(input: B, options?: FitOptions): Promise<FitResult<B>>;
export async function fit(input: unknown, options: FitOptions = {}): Promise<FitResult<unknown>> {
  const { request, report } = await fitWithSources(input, options);
  return { request, report };
}
