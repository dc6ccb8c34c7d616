/** Bedrock puts a region, and then the vendor, before a name: `us-gov.anthropic.`, `global.openai.`, `eu.amazon.`. */
const BEDROCK_PREFIX = /^(?:[a-z-]{2,8}\.)?([a-z]{2,12})\.(?=[a-z])/;

/** LangChain and the AI SDK's registry write the provider first, as in `openai:gpt-5`. `ft:` marks a fine-tune. */
const COLON_PREFIX = /^(?:[a-z_-]+:)*?(?=gpt-|o\d|claude-|gemini-|[a-z-]+\.[a-z])/;

/** A host's revision, a fine-tune's owner, or Claude Code's `[1m]`. */
const SUFFIX = /(-v\d)?[:@].*|\.ft-.*|\[.*|(?<=^claude-.*\d)-v\d$/s;

function lastSegment(model: string): string {
  const start = model.lastIndexOf("/") + 1;
  const name = model.slice(start, start + 200).toLowerCase();
  return name.replace(COLON_PREFIX, "");
}

/** The model's own name, without what a host, an ARN or a fine-tune puts around it. */
export const bareName = (model: string): string =>
  lastSegment(model)
    .replace(BEDROCK_PREFIX, (_, vendor) => (vendor === "deepseek" ? "deepseek-" : ""))
    .replace(SUFFIX, "")
    .replace(/^gpt-35/, "gpt-3.5")
    .replace(/^(?=chat-latest|daybreak-)/, "gpt-");

/** The id by which Bedrock knows `model` in every region, such as `amazon.nova-pro-v1:0`, if it is named in that way. */
export function bedrockId(model: string): string | undefined {
  const name = lastSegment(model);
  return BEDROCK_PREFIX.test(name) ? name.replace(BEDROCK_PREFIX, "$1.") : undefined;
}

/** `4`, `4.5` or `4-5`, but not a date or a size: `4-20250514` and `4-32k` are both 4. */
const VERSION = /(?<![\d.])(\d{1,2})(?:\.(\d{1,2})|-(\d|1\d)(?![\da-z]))?(?![\db])/;

/** The first version in `text`, as a number that sorts correctly: 5.10 comes after 5.9, though xAI's 4.20 is 4.2. */
export function readVersion(text: string): number | undefined {
  const [, major, dotted, dashed] = VERSION.exec(text) ?? [];
  const minor = dotted ?? dashed ?? "0";
  return major === undefined ? undefined : Number(`${major}.${/^1\d/.test(minor) ? "9" : ""}${minor}`);
}

/** Looks in the model's own name first, because a fine-tune's owner or a project's id may hold any word. */
function findInName<T>(model: string | undefined, find: (name: string) => T | undefined): T | undefined {
  return model === undefined ? undefined : (find(bareName(model)) ?? find(model.toLowerCase()));
}

const versionAfter = (family: RegExp) => (model: string | undefined) =>
  findInName(model, (name) => readVersion(family.exec(name)?.[1] ?? ""));

/** The version in a name such as `claude-opus-4-5-20251101`, `claude-3-5-haiku` or `anthropic/claude-sonnet-4.6`. */
export const claudeVersion = versionAfter(/claude-(?:[a-z]+-)?(\d.{0,9})/);
export const geminiVersion = versionAfter(/gemini-(?:live-)?(\d.{0,9})/);
export const gptVersion = versionAfter(/gpt-(\d.{0,9})/);

export type Vendor = "openai" | "anthropic" | "google";

const OPENAI_NAME = /(^|[/:.])(gpt-|chatgpt|codex|computer-use-preview|o\d(-|$))/;

/** Who trained `model`, whichever host serves it. */
export const findVendor = (model: string | undefined): Vendor | undefined =>
  findInName<Vendor>(model, (name) => {
    if (name.includes("claude")) return "anthropic";
    if (name.includes("gemini")) return "google";
    return OPENAI_NAME.test(name) ? "openai" : undefined;
  });

/** Fable and Mythos from 5.1, and the other Claude models from 5.5, tie thinking to everything before it. */
export function bindsReasoning(model: string | undefined): boolean {
  return (claudeVersion(model) ?? 0) >= (/fable|mythos/i.test(model ?? "") ? 5.1 : 5.5);
}
