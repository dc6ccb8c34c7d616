export type { Policy } from "./compaction/policy.js";
export { type ErrorCode, ThreadfoldError } from "./core/errors.js";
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
export type { Summarizer } from "./summaries/summarizer.js";
export {
  type Appended,
  type AppendOptions,
  type BranchListing,
  type CompactOptions,
  type CompactResult,
  type ContextOptions,
  type Deleted,
  type DeleteTarget,
  type Erased,
  type EraseTarget,
  type GetOptions,
  type ListOptions,
  type LoggedMessage,
  type Memory,
  type MemoryEvent,
  type MemoryOptions,
  type MessageQuery,
  openMemory,
  type PendingCall,
  type ProjectHit,
  type ProjectSearchOptions,
  type Recalled,
  type RecallOptions,
  type RecallTool,
  type RewindOptions,
  recallTool,
  type SearchHit,
  type SearchOptions,
  type Thread,
  type ThreadInfo,
  type ThreadListing,
  type ThreadOptions,
  type ThreadPage,
  type ThreadUpdate,
  type UnreadableThread,
  type Values,
} from "./threads/index.js";
export type { BudgetSource } from "./tokens/models.js";
export type { ToolKind } from "./tools/activity.js";
export type { Embedder } from "./vectors/embedder.js";
export { type HttpEmbedderOptions, httpEmbedder } from "./vectors/http-embedder.js";
export type { Workspace } from "./workspace/workspace.js";
