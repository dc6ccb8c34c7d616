/** The version in a name such as `claude-opus-4-5-20251101`, `claude-3-5-haiku` or `anthropic/claude-sonnet-4.6`. */
export function claudeVersion(model: string | undefined): number | undefined {
  const match = /claude-(?:[a-z]+-)?(\d{1,2})(?:[-.](\d)(?!\d))?/i.exec(model ?? "");
  return match ? Number(`${match[1]}.${match[2] ?? 0}`) : undefined;
}

export function geminiVersion(model: string | undefined): number | undefined {
  const match = /gemini-(\d{1,2}(?:\.\d)?)(?!\d)/i.exec(model ?? "");
  return match ? Number(match[1]) : undefined;
}

export type Vendor = "openai" | "anthropic" | "google";

/** Who trained `model`, whichever host serves it. */
export function vendorOf(model: string | undefined): Vendor | undefined {
  if (model === undefined) return undefined;
  if (/claude/i.test(model)) return "anthropic";
  if (/gemini/i.test(model)) return "google";
  return /(^|[/:.])(gpt-|chatgpt|codex|o\d(-|$))/i.test(model) ? "openai" : undefined;
}

/** Fable and Mythos from 5.1, and the other Claude models from 5.5, tie thinking to everything before it. */
export function bindsReasoning(model: string | undefined): boolean {
  return (claudeVersion(model) ?? 0) >= (/fable|mythos/i.test(model ?? "") ? 5.1 : 5.5);
}
