// A request's "terms" are the inputs that came from the caller and not from the log. They are recorded so that the
// request can be rebuilt.
import { isList, isObject, type JsonObject } from "../../core/json.js";
import { oncePer } from "../../core/once.js";
import { sameValue } from "../../core/values.js";
import type { Format } from "../../formats/codec.js";
import { findSpelling, respell, type Spelling } from "../../formats/spelling.js";
import { sendable } from "../../log/incoming.js";
import { valueAt } from "../../log/pieces.js";
import { findCodec } from "../../log/reading.js";
import type { MessageRecord, Terms } from "../../log/records.js";
import type { CallTerms } from "../../log/request-terms.js";
import type { ThreadRequest } from "./plan-request.js";
import type { RequestOptions } from "./request-options.js";
import type { ResolvedOptions } from "./thread-settings.js";

/** Deep enough for `tools[2].headers`. Keys below that may be the caller's data. */
const MAX_DEPTH = 3;
const MAX_LISTED = 8;

/** The paths at which `given` has something that `stored` lacks. */
function listUnstored(given: unknown, stored: unknown, path = "", depth = 0): string[] {
  if (sameValue(given, stored)) return [];
  const isAlike = (isList(given) && isList(stored)) || (isObject(given) && isObject(stored));
  if (!isAlike || depth === MAX_DEPTH) return [path];
  const inner = Object.entries(given).flatMap(([key, value]) => {
    const name = isList(given) ? `${path}[${key}]` : depth === 0 ? key : `${path}.${key}`;
    return listUnstored(value, valueAt(stored, [key]), name, depth + 1);
  });
  return inner.length > MAX_LISTED && depth > 0 ? [path] : inner;
}

const sentSpelling = oncePer((message: JsonObject, format: Format) => findSpelling(sendable(message, format)));

/** A client moves its cache markers on, so it most often sends a message as it first did, without them. */
const usualSpelling = oncePer((message: JsonObject, format: Format) => findSpelling(sendable(message, format), false));

function listSpellings({ resent, format: threadFormat }: ResolvedOptions, records: readonly MessageRecord[]) {
  const spellings: Record<string, Spelling> = {};
  for (const record of records) {
    const [given, { format }] = [resent?.(record.seq), findCodec(record, threadFormat)];
    const spelling = given && !record.erased ? sentSpelling(given, format) : undefined;
    if (spelling && !sameValue(spelling, usualSpelling(record.message, format))) spellings[record.seq] = spelling;
  }
  return spellings;
}

export function describeCall(options: ResolvedOptions, { thinking, records }: ThreadRequest): CallTerms {
  const { body, tail = "", fallbackBudget, given, resent } = options;
  const unstored = given ? listUnstored(given.fields, given.content.body) : [];
  return {
    thinking,
    fallbackBudget,
    isBare: body === null || undefined,
    hasTail: tail.length > 0 || undefined,
    unstored: unstored.length > 0 ? unstored : undefined,
    spellings: resent && listSpellings(options, records),
  };
}

/** The options that build a request again as it was built under `terms`. */
export function optionsFrom({ isBare, fallbackBudget, spellings }: Terms): RequestOptions {
  const spell: RequestOptions["respell"] = ({ seq, message }, format) =>
    respell(sendable(message, format), spellings?.[seq] ?? usualSpelling(message, format));
  return { body: isBare ? null : undefined, fallbackBudget, respell: spellings && spell, isRepeat: true };
}
