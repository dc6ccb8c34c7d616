export { compareSnapshots, type SnapshotDiff } from "./compare.js";
export { exportSnapshot } from "./export.js";
export { importSnapshot } from "./import.js";
export { restoreSnapshot } from "./restore.js";
export { createSnapshot, listSnapshots, type Snapshot } from "./snapshot.js";
