import { addLoad, findExceededLimit, NO_LOAD } from "../compaction/media-limits.js";
import { sameValue } from "../core/values.js";
import { repairContext } from "../formats/repair/index.js";
import { bodyRepair } from "../formats/repair/repair.js";
import { pathOf } from "../formats/request.js";
import { repairsIn } from "../request/entries.js";
import { completeBody, placePrompt } from "../request/prepare.js";
import { splitResumed } from "../request/resumed-reply.js";
import { findRoute } from "../request/route.js";
import { writeRequest } from "../request/write-request.js";
import type { CountOptions } from "./options.js";
import { readHistory } from "./read-history.js";

/** A provider's rule that a request breaks. */
interface Violation {
  /** `messages[3]`, or a field of the body. */
  readonly place: string;
  readonly handle: string;
  readonly fault: string;
}

interface CheckOptions extends CountOptions {
  /** The input is a transcript and not a request, so it may end with a reply. */
  readonly isRecord?: boolean;
}

/** The rules that `input` breaks, in order of place: everything that `fit` would repair. */
export function check(input: unknown, options: CheckOptions): Violation[] {
  const route = findRoute(input, options);
  const [entries] = splitResumed(readHistory(route), route);
  if (route.envelope.continuesServerState) return [];
  if (entries.length === 0 && !route.destination.rules.allowsEmptyHistory)
    return [{ place: route.request.historyKey, handle: route.request.historyKey, fault: "the history is empty" }];
  const repairs = [...route.repairs, ...repairsIn(entries)];
  const placed = placePrompt(
    route,
    entries.map((entry) => entry.message),
    repairs,
  );
  const rules = { ...route.destination.rules, ...(options.isRecord && { refusesFinalReply: false }) };
  const messages = repairContext(placed.messages, { ...route.destination, rules }, repairs);
  const body = placed.body && completeBody(route, placed.body, placed.messages, repairs);
  writeRequest({ route, body, entries }, { messages, isChanged: true }, repairs);
  // Text is not measured here, so only the files count toward the limit on bytes.
  const limit = findExceededLimit(addLoad(NO_LOAD, { messages }, { limits: rules }), 0, { limits: rules });
  if (limit) repairs.push(bodyRepair(route.request.historyKey, limit, "the oldest images give way"));
  return repairs
    .toSorted((a, b) => (a.seq ?? 0) - (b.seq ?? 0))
    .map(({ seq, handle, fault }) => ({ place: seq ? pathOf(route.request, seq) : handle, handle, fault }))
    .filter((violation, at, all) => !sameValue(violation, all[at - 1]));
}
