import { hasCode, messageOf } from "../../core/errors.js";
import { objectOf, tryParseJson } from "../../core/json.js";
import type { Branch } from "../../log/branch.js";
import { findHandle } from "../../log/find-handle.js";
import type { RequestOptions } from "../context/request-options.js";
import {
  checkQuery,
  findPageSize,
  heading,
  isMistake,
  readRecallCall,
  USAGE,
  writeHits,
  writePage,
} from "./recall-answers.js";
import type { SearchHit } from "./search.js";

/** What the recall tool reads: one branch of a thread. */
interface RecallSource {
  readonly branch: Branch;
  readonly options: RequestOptions;
  search(query: string): Promise<SearchHit[]>;
}

/** Answers one call of the recall tool. */
export async function answerRecall({ branch, options, search }: RecallSource, input: unknown): Promise<string> {
  const { handle, query, offset } = readRecallCall(objectOf(typeof input === "string" ? tryParseJson(input) : input));
  try {
    if (handle)
      return await writePage(
        await findHandle(branch, handle, "branch"),
        { handle, offset },
        await findPageSize(branch, options),
      );
    return query ? writeHits(await search(checkQuery(query)), await findPageSize(branch, options)) : heading(USAGE);
  } catch (error) {
    // A deleted thread is an error for the program and not for the model. Reading the head throws it again.
    if (hasCode(error, "not_found")) await branch.log.head();
    if (isMistake(error)) return heading(messageOf(error));
    throw error;
  }
}
