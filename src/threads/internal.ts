// The one way in for the features that are built on threads, beside the public API in index.ts.
import { previewContext } from "./context/build-context.js";
import { ContextCache } from "./context/context-cache.js";
import type { DryRun } from "./thread-access.js";

export { checkNotEmpty } from "./context/build-context.js";
export { findPastRequest, type PastRequest } from "./context/past-request.js";
export type { ThreadRequest } from "./context/plan-request.js";
export type { ManualCompaction } from "./context/request-options.js";
export { findBudget } from "./context/thread-settings.js";
export { type FindThreadOptions, findThread, listStartingWith } from "./find-thread.js";
export { findersFor } from "./finder.js";
export { createInProcess } from "./in-process.js";
export { checkProject } from "./open-thread.js";
export { answerProjectRecall } from "./reads/answer-project-recall.js";
export { exportBranch } from "./reads/export.js";
export { RECALL_TOOL } from "./reads/recall-tool.js";
export { addThread, expectMemory, findDeleted, useStore } from "./stored-memory.js";
export { accessThread, type DryRun, type SentRequest } from "./thread-access.js";
export { addAbandoned, catchUp } from "./writes/catch-up.js";
export { checkImported } from "./writes/create.js";
export { checkThreadOptions, draftImport, type ImportedHistory, type ImportSource } from "./writes/import.js";
export type { ResendOptions } from "./writes/resend.js";

/** A dry run that leaves this process's cache alone, for a past state of a thread or a reader beside its queue. */
export const dryRunApart: DryRun = (branch, options) =>
  previewContext(new ContextCache(), branch, { ...options, readsCutText: true });
