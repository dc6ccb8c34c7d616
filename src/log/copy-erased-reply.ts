// A stored reply cannot be rewritten in its client's spelling once a message or a snapshot depends on it, so the
// client's version becomes a new branch. If text was erased from the reply, that branch must not bring it back.
import { codecFor } from "../formats/codecs.js";
import { eraseParts } from "../formats/erase/erase-parts.js";
import { addMessage } from "./add-messages.js";
import type { Draft } from "./draft.js";
import type { Log } from "./log.js";
import { extendHash } from "./path-hash.js";
import { changeAt } from "./places.js";
import type { MessageRecord } from "./records.js";
import type { Respelling } from "./respell-reply.js";

async function withoutErased(log: Log, { message, format, isResult, replaces }: Respelling) {
  if (replaces?.erased) {
    const [stored = replaces] = await log.withPieces([replaces]);
    return { message: stored.message, format: stored.format };
  }
  // Nothing says where the erased words are in a message that the client has split up.
  return { message: replaces || isResult ? message : eraseParts(message, codecFor(format)), format };
}

/** Stores the reply that begins with `first` again, in its erased form, under the paths of the client's spelling. */
export function copyErasedReply(
  log: Log,
  draft: Draft,
  first: MessageRecord,
  respellings: readonly Respelling[],
): Promise<void> {
  return changeAt(log, draft, first.parent, async () => {
    for (const [index, respelling] of respellings.entries()) {
      const content = await withoutErased(log, respelling);
      const { hash } = extendHash(draft.head, draft.place.path, content);
      const recognised = { paths: { [hash]: respelling.end.hash }, prompts: {}, fields: {} };
      addMessage(draft, { ...content, at: first.at, request: index === 0 ? first.request : undefined }, recognised);
    }
    draft.raiseVersion();
  });
}
