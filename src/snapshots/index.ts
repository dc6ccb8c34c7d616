export type { ContextState } from "../insight/states.js";
export {
  type ComparedMessage,
  compareSnapshots,
  type FieldChange,
  type MessageChange,
  type SnapshotDiff,
} from "./compare.js";
export { exportSnapshot } from "./export.js";
export { type ImportOptions, importSnapshot } from "./import.js";
export { restoreSnapshot } from "./restore.js";
export { createSnapshot, listSnapshots, type Snapshot, type SnapshotOptions } from "./snapshot.js";
