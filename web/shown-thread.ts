import type { Answer } from "./api.js";

/** The thread that a view is of. */
export interface ShownThread {
  /** The query that names it, and its branch. */
  readonly address: { readonly id: string; readonly tip: string | undefined };
  readonly info: Answer<"info">;
}

/** A value that changes when the request must be fetched again. Only an erasure changes a past request. */
export const requestVersion = ({ info }: ShownThread, reply?: string): unknown =>
  reply === undefined ? info.revision : info.epoch;

/** Whether the message `seq` was imported. If so, its compactions are only what threadfold would have done. */
export const isSimulated = ({ info }: ShownThread, seq: number): boolean => seq <= (info.importedThrough ?? 0);
