import type { MemoryEvent } from "../../threads/index.js";

/** What a server needs of a `MemoryEvent`, as plain data. An error would lose its code between threads. */
export type ServerEvent =
  { readonly type: "compaction" } | { readonly type: "failure"; readonly code: string; readonly message: string };

/** Returns a listener for a memory's events. */
export const forwardServerEvents =
  (send: (event: ServerEvent) => unknown) =>
  (event: MemoryEvent): void => {
    if (event.type === "compaction") send({ type: event.type });
    if (event.type === "failure") send({ type: event.type, code: event.error.code, message: event.error.message });
  };
