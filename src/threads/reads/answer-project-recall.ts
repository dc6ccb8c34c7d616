// The recall tool of a server that several conversations share, so that a call says which thread it means.
import { ThreadfoldError } from "../../core/errors.js";
import { type JsonObject, scalarText } from "../../core/json.js";
import { abbreviate, formatCount, plural, quoted } from "../../core/text.js";
import { formatDate } from "../../core/time.js";
import type { Branch } from "../../log/branch.js";
import { expectHandle, findHandle } from "../../log/find-handle.js";
import { quoteThreadId } from "../../search/recall-tool-name.js";
import { findThread } from "../find-thread.js";
import type { Finder } from "../finder.js";
import { mapInBatches } from "../map-in-batches.js";
import type { Memory } from "../memory.js";
import { findServices } from "../stored-memory.js";
import { accessThread } from "../thread-access.js";
import {
  checkQuery,
  findPageSize,
  heading,
  type PageSize,
  readRecallCall,
  USAGE,
  writeHits,
  writeList,
  writePage,
} from "./recall-answers.js";
import { searchProject, searchWithChildren } from "./search.js";

/** All that the tool may see. */
interface RecallScope {
  readonly memory: Memory;
  readonly project: string;
  /** The most that a client takes of a tool's output without cutting it, once that is written as JSON. */
  readonly maxBytes: number;
}

const FIELDS = ["thread", "query", "handle", "offset"];
const MAX_LISTED = 20;

const quoteProject = (project: string): string => JSON.stringify(abbreviate(project, 300));

/** A thread in another project is reported as missing, even if it cannot be read. */
async function openNamed({ memory, project }: RecallScope, given: string): Promise<Branch> {
  const thread = await findThread(memory, given, { project });
  if (thread) return accessThread(thread).read((branch) => branch);
  throw new ThreadfoldError(
    "not_found",
    `The project ${quoteProject(project)} has no thread ${quoted(given)}. Leave the thread out to search all of its threads.`,
  );
}

/**
 * Returns a page size that suits both the thread being read and the caller's own. The caller's thread has just sent a
 * request, so it is probably the `latest`.
 */
async function findSharedSize(finder: Finder, read: Branch, latest: Branch, maxBytes: number): Promise<PageSize> {
  const size = await findPageSize(read);
  const callers = latest.log === read.log ? size : await finder.skipIfGone(latest.log.id, () => findPageSize(latest));
  const maxTokens = Math.max(1, Math.min(size.maxTokens, callers?.maxTokens ?? size.maxTokens));
  const count = (text: string): number =>
    Math.max(size.count(text), Math.ceil((Buffer.byteLength(JSON.stringify(text)) * maxTokens) / maxBytes));
  return { maxTokens, count };
}

/** The threads in which `handle` names something, the last updated first. */
async function findHolders(finder: Finder, project: string, handle: string): Promise<Branch[]> {
  expectHandle(handle);
  const branches = await finder.listBranches(project);
  const found = await mapInBatches(branches, (branch) =>
    finder.skipIfGone(branch.log.id, () => findHandle(branch, handle, "branch")),
  );
  return branches.filter((_, at) => found[at]);
}

function writeHolders(handle: string, holders: readonly Branch[], size: PageSize): string {
  const lines = holders
    .slice(0, MAX_LISTED)
    .map(
      ({ head, count }) =>
        `${quoteThreadId(head.id)}: ${plural(count, "message")}, updated on ${formatDate(head.updatedAt)}`,
    );
  const title = (shown: number): string =>
    `${formatCount(holders.length)} threads have a ${handle}. Call again with the thread that you mean. ` +
    (shown < holders.length ? `Here are the latest ${shown}.` : "The latest is first.");
  return writeList(title, lines, size);
}

function checkFields(input: JsonObject): void {
  const unknown = Object.keys(input).find((key) => !FIELDS.includes(key));
  if (unknown !== undefined)
    throw new ThreadfoldError("invalid_input", `There is no argument ${quoted(unknown)}. Use ${FIELDS.join(", ")}.`);
  if (typeof (input.thread ?? "") === "object")
    throw new ThreadfoldError("invalid_input", "The thread is not a string. Give one id, or leave it out.");
}

async function answer(scope: RecallScope, finder: Finder, input: JsonObject): Promise<string> {
  const { project, maxBytes } = scope;
  checkFields(input);
  const { handle, query, offset } = readRecallCall(input);
  if (!handle && !query) throw new ThreadfoldError("invalid_input", USAGE);
  const given = scalarText(input.thread ?? "");
  const named = given.trim() === "" ? undefined : await openNamed(scope, given);
  const [latest = named] = await finder.listBranches(project, 1);
  if (!latest)
    return heading(
      `The project ${quoteProject(project)} has no threads yet, so there is nothing to recall. To see another, start threadfold mcp with --project.`,
    );
  const findSize = (read: Branch) => findSharedSize(finder, read, latest, maxBytes);

  if (!handle) {
    const words = checkQuery(query ?? "");
    if (!named) return writeHits(await searchProject(project, finder, words, {}), await findSize(latest));
    const hits = await searchWithChildren(named, finder, words, {});
    return writeHits(
      hits.map((hit) => ({ thread: named.log.id, ...hit })),
      await findSize(named),
    );
  }
  const holders = named ? [named] : await findHolders(finder, project, handle);
  const [only, other] = holders;
  if (!only)
    throw new ThreadfoldError("not_found", `No thread of this project has a ${handle}. Search for what you need.`);
  if (other) return writeHolders(handle, holders, await findSize(latest));
  return writePage(
    await findHandle(only, handle, "branch"),
    { handle, offset, thread: only.log.id },
    await findSize(only),
  );
}

/**
 * Answers one call, from the threads of one project.
 *
 * @throws {ThreadfoldError} for a mistake in the call, with a message that is meant for the model.
 */
export function answerProjectRecall(scope: RecallScope, input: JsonObject): Promise<string> {
  const { finder, sessions } = findServices(scope.memory);
  return sessions.aside(() => answer(scope, finder, input));
}
