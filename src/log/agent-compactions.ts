// Compactions that an agent made for itself, as imported from its log. They are only shown, and never affect a request.

import { withoutUndefined } from "../core/json.js";
import { sameValue } from "../core/values.js";
import type { Branch } from "./branch.js";
import type { Draft } from "./draft.js";
import { encode } from "./encoding.js";
import type { Log } from "./log.js";
import { listNumbers } from "./numbers.js";
import type { Head, RecordOf } from "./records.js";

export type AgentCompaction = RecordOf<"agentCompaction">;

/** An agent's compaction before it is stored. `after` is the number of messages that came before it. */
export type ImportedCompaction = Omit<AgentCompaction, "seq" | "erased"> & { readonly after: number };

export const readAgentCompactions = (log: Log, { counts }: Head): Promise<AgentCompaction[]> =>
  log.read("agentCompaction", listNumbers(1, counts.agentCompaction ?? 0));

/** The agent's compactions on `branch`, oldest first. */
export async function listAgentCompactions(branch: Branch): Promise<AgentCompaction[]> {
  const all = await readAgentCompactions(branch.log, branch.head);
  const findIndex = await branch.indexFinder();
  return all.filter(({ seq }) => seq === 0 || findIndex(seq) >= 0).sort((a, b) => a.seq - b.seq);
}

/** A model may have put what was erased in other words, so all of the summary goes. */
export const eraseAgentSummary = (record: AgentCompaction): AgentCompaction =>
  record.summary === undefined ? record : { ...record, summary: undefined, erased: true };

/**
 * Adds the compactions that are not in `stored`, and fills in missing fields of the rest. `seqs` are the seqs of their
 * history.
 */
export function addAgentCompactions(
  draft: Draft,
  compactions: readonly ImportedCompaction[],
  seqs: readonly number[],
  stored: readonly AgentCompaction[] = [],
): void {
  const unmatched = new Map(stored.entries());
  for (const { after, ...fields } of compactions) {
    const logged = { ...fields, seq: seqs[after - 1] ?? 0 };
    // The agent's own log still has the erased text, and its summaries may repeat it.
    const record = draft.head.epoch > 0 ? eraseAgentSummary(logged) : logged;
    const [index, old] = [...unmatched].find(([, { seq, at }]) => seq === record.seq && at === record.at) ?? [];
    if (index === undefined || !old) {
      draft.add("agentCompaction", record);
      continue;
    }
    unmatched.delete(index);
    // It may have been imported before the agent had logged all of it.
    const whole = {
      ...withoutUndefined(old.summary === undefined ? record : { ...record, erased: undefined }),
      ...old,
    };
    if (!sameValue(whole, old)) draft.records.set(`agentCompaction/${index + 1}`, encode(whole));
  }
}
