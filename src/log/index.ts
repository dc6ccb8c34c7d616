// What the features that are built on threads may use of the log. They get a `Branch` or a `Draft` from `accessThread`.
export { addMessages } from "./add-messages.js";
export { type ImportedCompaction, listAgentCompactions } from "./agent-compactions.js";
export { changeSettings, writeBody } from "./bodies.js";
export { Branch } from "./branch.js";
export { shareSettings } from "./branch-settings.js";
export { type Candidate, CHARS_PER_TOKEN, hasErrors, importance, readCandidates } from "./candidates.js";
export { checkText, copyField } from "./check-fields.js";
export { addCompactions, withDigests } from "./checkpoints.js";
export { adoptChild } from "./children.js";
export { copyMessages, hasMessage } from "./copy.js";
export { type Draft, draftThread } from "./draft.js";
export { decode, encode } from "./encoding.js";
export { eraseCheckpoint } from "./erase-derived.js";
export { addForms, findUnknownForms } from "./erase-forms.js";
export { eraseMatching } from "./erase-in-json.js";
export { findChange } from "./find-checkpoint.js";
export { findSharedPath } from "./find-path.js";
export { hashSession, type SessionNote, sessionNotes } from "./imported-sessions.js";
export { type Incoming, readBatch, sendable } from "./incoming.js";
export { readLedger } from "./ledgers.js";
export { unlistBranch } from "./list-branches.js";
export type { Log } from "./log.js";
export { upgradeThinking } from "./migrate/index.js";
export { fillIn, makeOutline, OUTLINES, type Outline, readOutlines } from "./outline.js";
export { packLedger, unpackLedger } from "./packed-ledger.js";
export { hashPaths, hashText, identityText, isSystemMessage } from "./path-hash.js";
export { branchAt, cutPlace, findBranchEnd, findRequestBranch, restorePlace, rewindTo } from "./places.js";
export { DEFAULT_PROJECT, DISCUSSIONS_PROJECT, proxyProject } from "./projects.js";
export { recogniseErasedPrompt, replacePrompts } from "./prompts.js";
export { findCodec } from "./reading.js";
export { copyChoices, readChoices, writeChoices } from "./recalls.js";
export {
  type CheckpointRecord,
  EMPTY_PATH,
  LANES,
  type MessageRecord,
  NUMBER,
  newestSeq,
  PLACE,
  POINT,
  SETTINGS,
  type SnapshotRecord,
} from "./records.js";
export { opensLike, readFirstWords } from "./tombstones.js";
