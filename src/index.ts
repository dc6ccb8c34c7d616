export type { Policy } from "./compaction/policy.js";
export { type ErrorCode, ThreadfoldError } from "./core/errors.js";
export type { JsonObject } from "./core/json.js";
export type { MediaKind, Role } from "./core/message.js";
export type { Time } from "./core/time.js";
export { type ClipResult, clip } from "./fit/clip.js";
export { countTokens, type TokenCount } from "./fit/count-tokens.js";
export { fit } from "./fit/fit.js";
export { configureMemo } from "./fit/memo.js";
export type { ClipOptions, CountOptions, FitOptions, MemoOptions } from "./fit/options.js";
export type { Format } from "./formats/codec.js";
export type { Usage } from "./formats/usage.js";
export type { Change, FitResult, Report } from "./request/report.js";
export type { Store, StoreListing, StoreListQuery, StoreWrite } from "./stores/store.js";
export { type HttpSummarizerOptions, httpSummarizer } from "./summaries/http-summarizer.js";
export type { Summarizer, SummaryOptions, SummaryReply, SummaryRequest } from "./summaries/summarizer.js";
export {
  type AnyThread,
  type Appended,
  type AppendOptions,
  type BodyOf,
  type BranchListing,
  type CompactionCause,
  type CompactionEvent,
  type CompactOptions,
  type CompactResult,
  type CompactStrategy,
  type ContextOptions,
  type DailyLogOutcome,
  type Deleted,
  type DeleteTarget,
  type Erased,
  type EraseTarget,
  type FailureEvent,
  type GetOptions,
  type ListOptions,
  type LoggedMessage,
  type Memory,
  type MemoryEvent,
  type MemoryOptions,
  type MessageOf,
  type MessageQuery,
  openMemory,
  type PendingCall,
  type ProjectHit,
  type ProjectSearchOptions,
  type PrunedOutputs,
  type Recalled,
  type RecalledFile,
  type RecallOptions,
  type RecallTool,
  type RewindOptions,
  recallTool,
  type SearchHit,
  type SearchOptions,
  type SummaryEvent,
  type Thread,
  type ThreadInfo,
  type ThreadListing,
  type ThreadOptions,
  type ThreadPage,
  type ThreadSettings,
  type ThreadUpdate,
  type UnreadableThread,
  type ValueEntry,
  type Values,
  type WarningEvent,
} from "./threads/index.js";
export type { BudgetSource } from "./tokens/models.js";
export type { ToolKind } from "./tools/activity.js";
export type { Embedder } from "./vectors/embedder.js";
export { type HttpEmbedder, type HttpEmbedderOptions, httpEmbedder } from "./vectors/http-embedder.js";
export type { Workspace, WorkspaceEdit } from "./workspace/workspace.js";
