import { expect } from "vitest";
import { countTokens, fit } from "../../src/index.ts";
import { accepted } from "./provider.js";

export const ROOMY = 1_000_000;

/** `fit`, with the two promises that hold for every request checked: it fits, and its provider takes it. */
export async function fitted(body, options = {}) {
  const { request, report } = await fit(body, { budget: ROOMY, ...options });
  const { total } = await countTokens(request, { format: report.format, model: report.model });
  expect(total).toBeLessThanOrEqual(report.budget);
  await accepted(report.format, request);
  return { request, report, reasons: report.changes.map(({ reason }) => reason).join("\n") };
}

export const failure = (promise) =>
  promise.then(
    () => expect.unreachable("it did not fail"),
    (error) => error,
  );
