import { LRUCache } from "lru-cache";
import { messageOf, ThreadfoldError } from "../core/errors.js";
import type { Format } from "../formats/codec.js";
import { Meter } from "./meter.js";
import { chooseProfile } from "./profiles.js";
import { type CountText, loadTokenizer } from "./tokenizer.js";

function guardCounter(counter: CountText): CountText {
  return (text) => {
    try {
      const tokens = counter(text);
      if (Number.isFinite(tokens) && tokens >= 0) return tokens;
      throw new Error(`it returned ${String(tokens)}`);
    } catch (cause) {
      const message = `counter failed: ${messageOf(cause)}. It must return a number of tokens, and not a promise.`;
      throw new ThreadfoldError("invalid_config", message, { cause });
    }
  };
}

export async function loadMeter(
  model: string | undefined,
  format: Format | undefined,
  counter: CountText | undefined,
): Promise<Meter> {
  const profile = chooseProfile(model, format === "anthropic" ? format : format === "gemini" ? "google" : "openai");
  return counter
    ? new Meter({ ...profile, ratio: 1 }, guardCounter(counter))
    : new Meter(profile, await loadTokenizer());
}

/** Threads share meters, because most threads have the same prompt and tools. */
const meters = new LRUCache<string, Meter>({ max: 8 });

export async function meterFor(model: string | undefined, format: Format): Promise<Meter> {
  const meter = meters.get(`${format} ${model}`) ?? (await loadMeter(model, format, undefined));
  meters.set(`${format} ${model}`, meter);
  return meter;
}
