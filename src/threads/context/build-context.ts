import { hasCode, messageOf, ThreadfoldError } from "../../core/errors.js";
import { formatCount, quoted } from "../../core/text.js";
import { changeBody } from "../../log/bodies.js";
import type { Branch } from "../../log/branch.js";
import { addCompactions, type Compaction } from "../../log/checkpoints.js";
import type { Draft } from "../../log/draft.js";
import { encode } from "../../log/encoding.js";
import { changeForRequest } from "../../log/places.js";
import { writeChoices } from "../../log/recalls.js";
import type { Place, RequestStamp } from "../../log/records.js";
import { stampAt } from "../../log/request-stamp.js";
import { hasTerms, recordTerms } from "../../log/request-terms.js";
import { clipKey, storeCutsByMessage } from "../../request/stored-cuts.js";
import { describeCall } from "./call-terms.js";
import type { BranchCache, ContextCache } from "./context-cache.js";
import { planRequest, type ThreadRequest } from "./plan-request.js";
import { choicesKey } from "./recalled-blocks.js";
import type { RequestOptions } from "./request-options.js";
import { resolveOptions } from "./thread-settings.js";

/** While a long backlog is planned, compactions are stored this many at a time, so that memory follows the context. */
const BATCH_SIZE = 32;

/** Another writer has compacted the branch meanwhile. */
class CompactedByOther extends Error {}

export function checkNotEmpty({ count, log }: Branch, { tail = "" }: RequestOptions): void {
  if (count === 0 && tail.length === 0)
    throw new ThreadfoldError(
      "invalid_input",
      `The thread ${quoted(log.id)} has no messages, and a request needs one. Append one first.`,
    );
}

/** Says where the budget came from, because the caller never set it. */
function explainCeiling(error: unknown, ceiling: number | undefined): never {
  if (ceiling === undefined || !hasCode(error, "cannot_fit")) throw error;
  const note = `recover has lowered this thread's budget to ${formatCount(ceiling)}. Set it again with update({ budget }).`;
  throw new ThreadfoldError("cannot_fit", `${messageOf(error)} ${note}`, { cause: error });
}

/** The large messages that were clipped on arrival, and whose clips are not stored yet. */
function findNewClips({ messages }: BranchCache, { plan, history }: ThreadRequest, through: number) {
  const key = clipKey({ route: history.route, policy: history.settings.policy });
  const isNew = (seq: number): boolean =>
    seq > through && messages.get(seq)?.stored.pieces !== undefined && messages.get(seq)?.clip?.key !== key;
  return plan.slots
    .filter(({ cuts, exchange }) => cuts.size > 0 && exchange.messages.some(({ seq }) => isNew(seq)))
    .flatMap((slot) => [...storeCutsByMessage(slot, history.settings.meter)])
    .flatMap(([seq, cuts]) => (isNew(seq) ? [{ seq, clip: { key, cuts } }] : []));
}

/** The request that `buildContext` would return. Nothing is written. */
export async function previewContext(
  cache: ContextCache,
  branch: Branch,
  options: RequestOptions,
): Promise<ThreadRequest> {
  const resolved = await resolveOptions(branch, options);
  return planRequest(cache, await cache.open(branch), resolved, {
    isDryRun: true,
    onCompaction: ({ checkpoint }) => options.onCompaction?.(checkpoint),
  });
}

/**
 * Builds the request for `branch`, and records there what that decided. `undefined` means that it must be tried again.
 */
export async function buildContext(
  cache: ContextCache,
  branch: Branch,
  options: RequestOptions,
): Promise<(ThreadRequest & { readonly stamp?: RequestStamp }) | undefined> {
  checkNotEmpty(branch, options);
  const { log, tip, place } = branch;
  const [resolved, ofBranch] = [await resolveOptions(branch, options), await cache.open(branch)];
  const waiting: Required<Compaction>[] = [];
  let base = place.checkpoint;

  const save = async (compactions: readonly Required<Compaction>[], more?: (draft: Draft) => void): Promise<void> => {
    let newest = ofBranch.checkpoint;
    await log.commit((draft) =>
      changeForRequest(log, draft, tip, () => {
        if (draft.place.checkpoint !== base || draft.place.recall !== place.recall) throw new CompactedByOther();
        newest = addCompactions(draft, compactions, ofBranch.checkpoint);
        more?.(draft);
      }),
    );
    base = newest?.number;
    const last = compactions.at(-1);
    if (last) Object.assign(ofBranch, { checkpoint: newest, lastCompaction: last });
    for (const { checkpoint } of compactions) options.onCompaction?.(checkpoint);
  };

  try {
    const request = await planRequest(cache, ofBranch, resolved, {
      isDryRun: false,
      onCompaction: (compaction) => waiting.push(compaction) > BATCH_SIZE && save(waiting.splice(0, BATCH_SIZE)),
    });
    const { bodyChange } = resolved;
    const { thinking, choices } = request;
    const clips = findNewClips(
      ofBranch,
      request,
      (waiting.at(-1)?.checkpoint ?? ofBranch.checkpoint?.record)?.through ?? 0,
    );
    const call = options.isSent ? describeCall(resolved, request) : undefined;
    const stampFrom = (at: Place) =>
      call && at.terms && { ...stampAt({ ...at, path: place.path }), terms: at.terms.number, through: tip };
    if (
      waiting.length + clips.length === 0 &&
      !bodyChange &&
      !choices &&
      thinking === place.thinking &&
      !options.record &&
      (!call || hasTerms({ ...branch.head, place: { ...place, checkpoint: base } }, call))
    )
      return { ...request, stamp: stampFrom(place) };
    let [key, stamp]: [string, RequestStamp | undefined] = ["", undefined];
    await save(waiting, (draft) => {
      if (choices) writeChoices(draft, choices);
      key = choicesKey(draft.place);
      if (bodyChange) changeBody(draft, bodyChange);
      if (bodyChange && !options.resent) draft.set({ sharedBody: draft.place.body });
      for (const { seq, clip } of clips) draft.records.set(`clip/${seq}`, encode(clip));
      options.record?.(draft);
      if (call) recordTerms(draft, resolved.branch, call);
      stamp = stampFrom(draft.place);
      if (!thinking || thinking === place.thinking) return;
      // What another writer has appended meanwhile was thought under the old prefix too.
      const hasStripped = thinking.after > (place.thinking?.after ?? 0);
      draft.setPlace({
        thinking: hasStripped ? { ...thinking, after: Math.max(thinking.after, draft.tip) } : thinking,
      });
    });
    if (choices) ofBranch.choices = { key, list: choices };
    for (const { seq, clip } of clips) Object.assign(ofBranch.messages.get(seq) ?? {}, { clip });
    return { ...request, stamp };
  } catch (error) {
    return error instanceof CompactedByOther ? undefined : explainCeiling(error, resolved.branch.place.ceiling);
  }
}
