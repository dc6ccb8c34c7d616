import { clipText } from "../../clip/clip-text.js";
import type { Setting } from "../setting.js";

/** A model's summary of the messages up to some point. It joins each digest that is written from then on. */
export interface Summary {
  readonly handle: string;
  readonly text: string;
}

/** Its title. */
const FRAME_TOKENS = 20;

/** With less room than this, it is left out. */
const MIN_TOKENS = 30;

export const summaryTokens = ({ summary, meter }: Setting): number =>
  summary ? FRAME_TOKENS + meter.text(summary.text) : 0;

export function summaryWithin(maxTokens: number, setting: Setting): Summary | undefined {
  const { summary, meter } = setting;
  if (!summary || summaryTokens(setting) <= maxTokens) return summary;
  if (maxTokens - FRAME_TOKENS < MIN_TOKENS) return undefined;
  return {
    ...summary,
    text: clipText(summary.text, { maxTokens: maxTokens - FRAME_TOKENS, count: meter.text, isPlain: true }).text,
  };
}
