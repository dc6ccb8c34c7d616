import { type Memory, openMemory } from "threadfold";

declare global {
  var threadfoldMemory: Promise<Memory> | undefined;
}

/**
 * Opens the store on first use, so that a build needs none. It is kept on `globalThis`, because Next.js loads this module
 * once for pages, once for routes, and again after each edit.
 */
export function getMemory(): Promise<Memory> {
  globalThis.threadfoldMemory ??= openMemory(process.env.THREADFOLD_STORE ?? "sqlite:chats.db").catch((error) => {
    globalThis.threadfoldMemory = undefined;
    throw error;
  });
  return globalThis.threadfoldMemory;
}
