import type { MemoryEvent } from "../../threads/index.js";

/** What a server needs of a `MemoryEvent`, as plain data. An error would lose its code between threads. */
export type News =
  { readonly type: "compaction" } | { readonly type: "failure"; readonly code: string; readonly message: string };

/** Returns a listener for a memory's events. */
export const passingNews =
  (tell: (news: News) => unknown) =>
  (event: MemoryEvent): void => {
    if (event.type === "compaction") tell({ type: event.type });
    if (event.type === "failure") tell({ type: event.type, code: event.error.code, message: event.error.message });
  };
