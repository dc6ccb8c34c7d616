import { oncePer } from "../core/once.js";
import { FAILURE_LIFE_TOKENS } from "../digest/open/failures.js";
import { renderMessage } from "../formats/render.js";
import { type Candidate, CHARS_PER_TOKEN, readCandidates } from "../log/index.js";
import { unfoldedIn } from "./states.js";
import type { View } from "./view.js";

/** How much of the log counts as recent: as far back as the digest remembers a failure. */
const RECENT_CHARS = FAILURE_LIFE_TOKENS * CHARS_PER_TOKEN;

/** The originals of the latest messages, folded or not, and of all others in the context. Oldest first. */
export const readRecent = oncePer(async (view: View): Promise<Candidate[]> => {
  const { branch, planned } = view;
  const unfolded = unfoldedIn(view);
  const records = new Map(planned.records.filter(({ seq }) => unfolded.has(seq)).map((one) => [one.seq, one]));
  let chars = 0;
  for await (const found of branch.recordsBack()) {
    const record = records.get(found.seq) ?? found;
    const message = branch.toMessage(record);
    records.set(record.seq, record);
    chars += renderMessage(message).length;
    // It stops only at the start of an exchange, so that no result is without its call.
    if (chars > RECENT_CHARS && message.role !== "tool") break;
  }
  return readCandidates(
    branch,
    [...records.values()].sort((a, b) => a.seq - b.seq),
    planned.history.settings.policy,
  );
});
