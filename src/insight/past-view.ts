import { ERASED } from "../core/erase-text.js";
import { stringsIn } from "../core/json.js";
import type { Branch } from "../log/index.js";
import { type DryRun, dryRunApart, findPastRequest, type PastRequest } from "../threads/internal.js";
import { type View, viewAt } from "./view.js";

/** Something that was in a past request, and cannot be reproduced. */
export interface Missing {
  /**
   * A `tail`, a `field` of the body that was not stored (such as a credential), or something that has since been
   * `erased`.
   */
  readonly kind: "tail" | "field" | "erased";
  /** What is missing, in a sentence. */
  readonly description: string;
}

/** The view of the request that was made before a reply. */
export interface PastView extends View {
  /** The seq at which that reply begins. */
  readonly reply: number;
  /** No request was recorded, so this is the one that the thread's settings would have given. */
  readonly isReconstruction: boolean;
  readonly missing: readonly Missing[];
}

function listErased({ terms, branch }: PastRequest, { planned, due }: View): string[] {
  const since = terms?.epoch ?? 0;
  const messages = planned.records.filter(({ erased = 0 }) => erased > since).map(({ seq }) => `#${seq}`);
  return [
    ...(messages.length > 0 ? [`Something has since been erased from ${messages.join(", ")}.`] : []),
    ...(due.some(({ cause }) => cause === "erasure")
      ? ["An erasure removed its digest. The digest shown here was rewritten from the remaining messages."]
      : []),
    ...(branch.head.epoch > since && stringsIn(planned.history.body).some((text) => text.includes(ERASED))
      ? ["Something has been erased from its prompt or tools."]
      : []),
    ...(planned.hasLostPassages ? ["A recalled passage is left out, because its source is gone."] : []),
  ];
}

function listMissing(past: PastRequest, view: View): Missing[] {
  const { hasTail, unstored = [] } = past.terms ?? {};
  return [
    ...(hasTail ? [{ kind: "tail", description: "It ended with a tail, which is never stored." } as const] : []),
    ...unstored.map(
      (path) => ({ kind: "field", description: `${path} was sent, but was not stored as it was.` }) as const,
    ),
    ...listErased(past, view).map((description) => ({ kind: "erased", description }) as const),
  ];
}

/** `seq` is a reply on any branch of the thread. Nothing is written. */
export async function pastView(current: Branch, seq: number): Promise<PastView> {
  const past = await findPastRequest(current, seq);
  const dryRun: DryRun = (branch, options) => dryRunApart(branch, { ...past.options, ...options });
  const view = await viewAt(past.branch, dryRun);
  // A request that needs a compaction which was never stored cannot have been made.
  const wasMade = past.terms && view.refusal === undefined && view.due.every(({ cause }) => cause === "erasure");
  return { ...view, reply: past.reply, isReconstruction: !wasMade, missing: listMissing(past, view) };
}
