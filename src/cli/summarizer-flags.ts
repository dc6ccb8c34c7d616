import { Option } from "commander";
import { ThreadfoldError } from "../core/errors.js";
import { type HttpSummarizerOptions, httpSummarizer } from "../summaries/http-summarizer.js";
import type { Summarizer } from "../summaries/summarizer.js";
import { parseSize } from "./flags.js";

export interface SummarizerFlags {
  readonly summarizerUrl?: string;
  readonly summarizerModel?: string;
  readonly summarizerWindow?: number;
}

export const summarizerOptions = {
  url: () =>
    new Option(
      "--summarizer-url <url>",
      "the base URL of an OpenAI-compatible server that writes summaries; put its API key in THREADFOLD_SUMMARIZER_KEY",
    ).env("THREADFOLD_SUMMARIZER_URL"),
  model: () =>
    new Option("--summarizer-model <name>", "the model that writes summaries").env("THREADFOLD_SUMMARIZER_MODEL"),
  window: () =>
    new Option(
      "--summarizer-window <tokens>",
      "that model's context window (default: looked up by model name)",
    ).argParser(parseSize),
};

export const hasSummarizerFlags = ({ summarizerUrl, summarizerModel }: SummarizerFlags): boolean =>
  (summarizerUrl ?? summarizerModel) !== undefined;

export function readSummarizerFlags({
  summarizerUrl: baseUrl,
  summarizerModel: model,
  summarizerWindow: window,
}: SummarizerFlags): HttpSummarizerOptions {
  if (baseUrl && model) return { baseUrl, model, window, apiKey: process.env.THREADFOLD_SUMMARIZER_KEY };
  throw new ThreadfoldError("invalid_config", "A summary needs both --summarizer-url and --summarizer-model.");
}

export const makeSummarizer = (flags: SummarizerFlags): Summarizer => httpSummarizer(readSummarizerFlags(flags));
