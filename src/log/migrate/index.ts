// Turns a thread of format 1 into one of format 2. Nothing outside this folder knows format 1.
export { type OldThread, parseOldThread, upgradeThinking, withoutPath } from "./format-1.js";
export { migrateThread } from "./migrate-thread.js";
