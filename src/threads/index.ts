export type { PendingCall } from "../log/last-reply.js";
export type { BranchListing } from "../log/list-branches.js";
export type { CompactResult, PrunedOutputs } from "./compact/strategies.js";
export type { DailyLogOutcome } from "./daily-logs.js";
export type { Deleted, DeleteTarget } from "./delete.js";
export type {
  CompactionCause,
  CompactionEvent,
  FailureEvent,
  MemoryEvent,
  SummaryEvent,
  WarningEvent,
} from "./events.js";
export type { Memory } from "./memory.js";
export { openMemory } from "./open-memory.js";
export type {
  AppendOptions,
  BodyOf,
  CompactOptions,
  CompactStrategy,
  ContextOptions,
  GetOptions,
  ListOptions,
  MemoryOptions,
  MessageQuery,
  ProjectSearchOptions,
  RewindOptions,
  SearchOptions,
  ThreadOptions,
  ThreadSettings,
  ThreadUpdate,
} from "./options.js";
export type { ThreadInfo, ThreadListing } from "./reads/info.js";
export type { ThreadPage, UnreadableThread } from "./reads/list-threads.js";
export type { LoggedMessage } from "./reads/query.js";
export type { Recalled, RecalledFile, RecallOptions } from "./reads/recall.js";
export { type RecallTool, recallTool } from "./reads/recall-tool.js";
export type { ProjectHit, SearchHit } from "./reads/search.js";
export type { AnyThread, MessageOf, Thread } from "./thread.js";
export type { ValueEntry, Values } from "./values.js";
export type { Appended } from "./writes/append.js";
export type { Erased, EraseTarget } from "./writes/erase.js";
