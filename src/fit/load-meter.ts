import { messageOf, ThreadfoldError } from "../core/errors.js";
import type { Format } from "../formats/codec.js";
import { Meter } from "../tokens/meter.js";
import { profileOf } from "../tokens/profiles.js";
import { type CountText, loadTokenizer } from "../tokens/tokenizer.js";

const checkedCounters = new WeakMap<CountText, CountText>();

function checked(counter: CountText): CountText {
  const count: CountText = (text) => {
    try {
      const tokens = counter(text);
      if (Number.isFinite(tokens) && tokens >= 0) return tokens;
      throw new Error(`it returned ${String(tokens)}`);
    } catch (cause) {
      throw new ThreadfoldError(
        "invalid_config",
        `counter failed: ${messageOf(cause)}. It must return a number of tokens, at once.`,
        { cause },
      );
    }
  };
  if (!checkedCounters.has(counter)) checkedCounters.set(counter, count);
  return checkedCounters.get(counter) ?? count;
}

export async function loadMeter(
  model: string | undefined,
  format: Format | undefined,
  counter: CountText | undefined,
): Promise<Meter> {
  const profile = profileOf(model, format === "anthropic" ? format : format === "gemini" ? "google" : "openai");
  return counter ? new Meter({ ...profile, ratio: 1 }, checked(counter)) : new Meter(profile, await loadTokenizer());
}
