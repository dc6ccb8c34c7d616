import type { MessageRecord } from "../../log/records.js";
import type { Checkpoint } from "../../request/checkpoint-record.js";
import { type PreparedHistory, prepareHistory } from "../../request/prepare.js";
import { resolveLinks } from "../../request/resolve-links.js";
import { EMPTY_MEMO } from "../../request/state.js";
import { loadPageCounts } from "../../tokens/document-pages.js";
import { CachedMessage } from "./cached-message.js";
import { findSettings, type ResolvedOptions } from "./thread-settings.js";

/** Makes some messages ready for the planner, apart from any request and its cache. */
export async function prepareRecords(
  options: ResolvedOptions,
  records: readonly MessageRecord[],
  checkpoint?: Checkpoint,
): Promise<PreparedHistory> {
  const { branch } = options;
  const settings = await findSettings(options, records);
  const entries = records.map((record) =>
    new CachedMessage(record, undefined).toEntry(branch.log, settings.route.destination, ""),
  );
  await loadPageCounts(entries.map(({ original }) => original));
  const resolved = resolveLinks(entries, settings.route.envelope);
  return prepareHistory(resolved, { memo: EMPTY_MEMO, decisions: { checkpoint } }, settings);
}

/** Reads the messages `seqs` whole, and makes them ready for the planner. */
export const prepareMessages = async (options: ResolvedOptions, seqs: readonly number[], checkpoint?: Checkpoint) =>
  prepareRecords(options, await options.branch.read(seqs), checkpoint);
