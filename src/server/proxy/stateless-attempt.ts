import type { JsonObject } from "../../core/json.js";
import { fit } from "../../fit/fit.js";
import type { FitOptions } from "../../fit/options.js";
import { budgetsAfter, SHRINK, unlessTooLarge } from "../../fit/shrink.js";
import { type Refusal, readRefusal } from "../../formats/provider-errors.js";
import type { Attempt } from "./attempt.js";
import { checkClient, type HangUpFlag } from "./hang-up.js";
import type { LearnedBudget } from "./learned-budgets.js";

type Overflow = Refusal & { kind: "overflow" };

/** What all the attempts at one request share. It does not hold the request. */
interface Limits {
  /** The budget, had there been no overflow. */
  readonly fullBudget: number;
  readonly maxOutputTokens: number | undefined;
  readonly learned: LearnedBudget;
  readonly hangUp: HangUpFlag;
}

/**
 * A learned budget is at least this share of the limit that an error names, unless a retry shows that it must be lower.
 * Tokenizers differ by much less than this, so a smaller request that overflowed is a special case.
 */
const LEAST_SHARE_OF_LIMIT = 1 / 3;

/**
 * Lowers `budget` in fixed steps until it is at most `most`. Every process then picks the same budget, which keeps the
 * prompt cache warm.
 */
function stepDown(budget: number, most: number): number {
  const steps = Math.max(0, Math.ceil(Math.log(most / budget) / Math.log(SHRINK)));
  return Math.max(1, Math.floor(budget * SHRINK ** steps));
}

/** Some servers count the output limit as used. Where that is most of the window, the next request may have far more room. */
function blamesOutput({ inputTokens, limitTokens }: Overflow, tokens: number, { maxOutputTokens = 0 }: Limits) {
  return limitTokens !== undefined && (inputTokens ?? tokens) < limitTokens && maxOutputTokens > limitTokens / 2;
}

function learnNamedLimit(refusal: Refusal, tokens: number, limits: Limits): void {
  if (refusal.kind !== "overflow" || !refusal.limitTokens || blamesOutput(refusal, tokens, limits)) return;
  const most = Math.max(Math.min(...budgetsAfter(refusal, tokens)), refusal.limitTokens * LEAST_SHARE_OF_LIMIT);
  limits.learned.set(stepDown(limits.fullBudget, most));
}

/** `provenBudget` is learnt if the reply does not fail. */
function recorderFor(tokens: number, limits: Limits, provenBudget: number | undefined): Attempt["record"] {
  return async ({ failure }) => {
    if (failure !== undefined) learnNamedLimit(readRefusal(failure), tokens, limits);
    else if (provenBudget) limits.learned.set(provenBudget);
  };
}

/** `retry` is present after an overflow, and says whether its budget would suit other requests. */
async function attemptWith(
  body: JsonObject,
  options: FitOptions,
  limits: Limits,
  retry?: { readonly isGeneral: boolean },
): Promise<Attempt> {
  checkClient(limits.hangUp);
  const result = await fit(body, options);
  const { budget, tokensAfter } = result.report;
  const shrink = async (error: unknown): Promise<Attempt | undefined> => {
    const refusal = readRefusal(error);
    if (refusal.kind !== "overflow") return undefined;
    if (!retry) learnNamedLimit(refusal, tokensAfter, limits);
    const isGeneral = !blamesOutput(refusal, tokensAfter, limits);
    for (const most of budgetsAfter(refusal, tokensAfter)) {
      const smaller = { ...options, budget: stepDown(limits.fullBudget, most) };
      const attempt = await unlessTooLarge(() => attemptWith(body, smaller, limits, { isGeneral }));
      if (attempt) return attempt;
    }
    return undefined;
  };
  return { ...result, shrink, record: recorderFor(tokensAfter, limits, retry?.isGeneral ? budget : undefined) };
}

/** A learned budget has a margin, so a request that cannot meet it is left for the provider to judge. */
export async function statelessAttempt(body: JsonObject, options: FitOptions, limits: Limits): Promise<Attempt> {
  const { fullBudget, learned } = limits;
  const attemptAt = (budget: number) => attemptWith(body, { ...options, budget }, limits);
  const budget = (await learned.get()) ?? fullBudget;
  const smaller = budget < fullBudget ? await unlessTooLarge(() => attemptAt(budget)) : undefined;
  return smaller ?? attemptAt(fullBudget);
}
