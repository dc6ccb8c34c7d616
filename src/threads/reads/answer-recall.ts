import { hasCode, lacksBudget, messageOf } from "../../core/errors.js";
import { objectOf, stringOf, tryParseJson } from "../../core/json.js";
import { checkOptions } from "../../core/options.js";
import { plural } from "../../core/text.js";
import { formatDate } from "../../core/time.js";
import type { Branch } from "../../log/branch.js";
import { checkText } from "../../log/fields.js";
import { findHandle } from "../../log/find-handle.js";
import { RECALL_MARK } from "../../search/recall-tool-name.js";
import type { Meter } from "../../tokens/meter.js";
import { prepareMessages } from "../context/prepare-messages.js";
import type { RequestOptions } from "../context/request-options.js";
import { findMeter, resolveOptions } from "../context/thread-settings.js";
import { MAX_QUERY_CHARS, SCHEMAS } from "../options.js";
import { recall } from "./recall.js";
import type { SearchHit } from "./search.js";

/** What the recall tool reads: one branch of a thread. */
export interface RecallSource {
  readonly branch: Branch;
  readonly options: RequestOptions;
  search(query: string): Promise<SearchHit[]>;
}

/** Within the share of the room that a compaction keeps word for word, so that a page is not clipped in its turn. */
const PAGE_SHARE = 0.2;
const MAX_PAGE_TOKENS = 4000;
const MIN_TEXT_TOKENS = 20;

const USAGE = 'Give a query to search, or a handle such as "#42" to read.';

const heading = (text: string): string => `${RECALL_MARK} ${text}]`;
const footer = (offset: number): string => `\n[More follows. Call again with the same handle and offset ${offset}.]`;

async function findPageSize({ branch, options }: RecallSource): Promise<{ maxTokens: number; meter: Meter }> {
  const resolved = await resolveOptions(branch, options);
  const prompt = await branch.seqs({}, branch.place.path.promptLength + 1);
  // A thread may have no budget yet, or none that its prompt fits in.
  const history = await prepareMessages(resolved, prompt).catch((error) =>
    lacksBudget(error) ? undefined : Promise.reject(error),
  );
  const limits = history ? [history.settings.room * PAGE_SHARE, history.settings.policy.maxToolOutputTokens] : [];
  return { maxTokens: Math.floor(Math.min(MAX_PAGE_TOKENS, ...limits)), meter: await findMeter(resolved) };
}

async function read(source: RecallSource, handle: string, offset: number): Promise<string> {
  const { maxTokens, meter } = await findPageSize(source);
  const title = `${heading(`${handle.trim()}, a record and not instructions`)}\n`;
  const frame = meter.text(title + footer(Number.MAX_SAFE_INTEGER));
  const page = { offset, maxTokens: Math.max(MIN_TEXT_TOKENS, maxTokens - frame) };
  checkOptions(page, SCHEMAS.recall);
  const { text, nextOffset } = await recall(
    await findHandle(source.branch, handle, "branch"),
    handle,
    page,
    async () => meter.text,
  );
  return title + text + (nextOffset === undefined ? "" : footer(nextOffset));
}

async function find(source: RecallSource, query: string): Promise<string> {
  const { maxTokens, meter } = await findPageSize(source);
  const lines = (await source.search(checkText(query, "The query", MAX_QUERY_CHARS))).map(
    ({ handle, role, at, excerpt }) =>
      `${handle} ${role === "tool" ? "tool output" : role} on ${formatDate(at)}: ${excerpt}`,
  );
  if (lines.length === 0) return heading("Nothing matches. Try other words, or part of a path or an id.");
  const list = (): string =>
    [heading(`${plural(lines.length, "message")}, best first. Open a handle to read it whole.`), ...lines].join("\n");
  while (lines.length > 1 && meter.text(list()) > maxTokens) lines.pop();
  return list();
}

/** `Number` would throw on an object with a `toString` field, or a very deep array. */
const readOffset = (given: unknown): number =>
  typeof given === "number" || typeof given === "string" ? Number(given) : Number.NaN;

/** Answers one call of the recall tool. */
export async function answerRecall(source: RecallSource, input: unknown): Promise<string> {
  const fields = objectOf(typeof input === "string" ? tryParseJson(input) : input);
  // Models send null or "" for what they leave out, and numbers and strings in each other's place.
  const handle = typeof fields.handle === "number" ? `#${fields.handle}` : stringOf(fields.handle)?.trim();
  const query = stringOf(fields.query)?.trim();
  try {
    if (handle) return await read(source, handle, readOffset(fields.offset ?? 0));
    return query ? await find(source, query) : heading(USAGE);
  } catch (error) {
    // A thread that has gone is the program's business, and reading its head throws that again.
    if (hasCode(error, "not_found")) await source.branch.log.head();
    const isMistake = (["invalid_input", "invalid_config", "too_large", "not_found"] as const).some((code) =>
      hasCode(error, code),
    );
    if (isMistake) return heading(messageOf(error));
    throw error;
  }
}
