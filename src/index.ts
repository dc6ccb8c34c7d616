export type { Policy } from "./compaction/policy.js";
export { type ErrorCode, ThreadfoldError } from "./core/errors.js";
export { type ClipResult, clip } from "./fit/clip.js";
export { countTokens, type TokenCount } from "./fit/count-tokens.js";
export { fit } from "./fit/fit.js";
export type { ClipOptions, CountOptions, FitOptions } from "./fit/options.js";
export type { Format } from "./formats/codec.js";
export type { Usage } from "./formats/usage.js";
export type { Change, FitResult, Report } from "./request/report.js";
export type { Store, StoreListing, StoreListQuery, StoreWrite } from "./stores/store.js";
export { type HttpSummarizerOptions, httpSummarizer } from "./summaries/http-summarizer.js";
export type { Summarizer } from "./summaries/summarizer.js";
export type { CompactResult } from "./threads/compact/strategies.js";
export type { MemoryEvent } from "./threads/events.js";
export type { PendingCall } from "./threads/log/last-reply.js";
export type { Memory, ThreadPage } from "./threads/memory.js";
export { openMemory } from "./threads/open-memory.js";
export type {
  AppendOptions,
  CompactOptions,
  ContextOptions,
  ListOptions,
  MemoryOptions,
  MessageQuery,
  RewindOptions,
  ThreadOptions,
  ThreadUpdate,
} from "./threads/options.js";
export type { ThreadInfo, ThreadListing } from "./threads/reads/info.js";
export type { LoggedMessage } from "./threads/reads/query.js";
export type { Recalled, RecallOptions } from "./threads/reads/recall.js";
export { type RecallTool, recallTool } from "./threads/reads/recall-tool.js";
export type { SearchHit } from "./threads/reads/search.js";
export type { Thread } from "./threads/thread.js";
export type { Values } from "./threads/values.js";
export type { Appended } from "./threads/writes/append.js";
export type { ToolKind } from "./tools/activity.js";
export type { Workspace } from "./workspace/workspace.js";
