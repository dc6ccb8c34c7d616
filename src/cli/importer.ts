import { basename } from "node:path";
import { hasCode, messageOf } from "../core/errors.js";
import type { Memory } from "../threads/index.js";
import { accessThread } from "../threads/internal.js";
import {
  type Imported,
  type ImportOptions,
  importSession,
  lacksParent,
  listSubagents,
} from "../transcripts/import-session.js";
import { STORED_SEPARATELY } from "../transcripts/logs/log-reader.js";
import { NoConversation } from "../transcripts/plain-input.js";
import type { Transcript } from "../transcripts/transcript.js";
import type { ImportReport } from "./import-report.js";
import type { Progress } from "./progress.js";
import type { ReadResult } from "./read-files.js";
import { applyFormat, withFileName } from "./with-file.js";

/** Stores conversations, and keeps the report. */
export class Importer {
  readonly report: ImportReport = { threads: [], deleted: [], skipped: [], failed: [], leftOut: new Map() };
  readonly #memory: Memory;
  readonly #options: ImportOptions;
  readonly #progress: Progress;

  constructor(memory: Memory, options: ImportOptions, progress: Progress) {
    this.#memory = memory;
    this.#options = options;
    this.#progress = progress;
  }

  /** Throws on any failure. The user named this conversation, so it is imported even if its thread was deleted. */
  async importOne(reading: ReadResult): Promise<void> {
    // A program may overwrite one file with each new conversation, so only an agent's log is identified by its path.
    const isLog = "transcript" in reading && reading.transcript.agentLog;
    await this.#import(reading, {
      fallbackSession: isLog ? reading.locationId : undefined,
      includeDeleted: true,
    }).catch((error) => {
      throw withFileName(reading.name, error);
    });
  }

  /**
   * Reports each failure and continues, unless the store itself has failed. Subagents wait until their session is
   * stored.
   */
  async importAll(readings: AsyncIterable<ReadResult>): Promise<void> {
    const early: ReadResult[] = [];
    for await (const reading of readings)
      if ("transcript" in reading && (await lacksParent(this.#memory, reading.transcript).catch(() => false)))
        early.push(reading);
      else await this.#tryImport(reading);
    for (const reading of early) await this.#tryImport(reading);
  }

  async #tryImport(reading: ReadResult): Promise<void> {
    try {
      await this.#import(reading, { fallbackSession: reading.locationId });
    } catch (error) {
      if (hasCode(error, "store_unavailable") || hasCode(error, "store_too_new")) throw error;
      const session = "transcript" in reading ? reading.transcript.agentLog?.session.id : undefined;
      const file = session && !reading.name.includes(session) ? `${reading.name} (${session})` : reading.name;
      if (reading.isDiscovered && error instanceof NoConversation) this.report.skipped.push(file);
      else {
        const named = withFileName(file, error);
        const message = named === error ? `${file}: ${messageOf(error)}` : messageOf(named);
        this.report.failed.push({ file, error: message });
        this.#progress.printStatus(`threadfold: ${message}`);
      }
    }
  }

  async #import(reading: ReadResult, more: ImportOptions): Promise<void> {
    if ("error" in reading) throw reading.error;
    const { path, name } = reading;
    const transcript = await applyFormat(reading.transcript, this.#options.format);
    for (const warning of transcript.warnings) this.#progress.printStatus(`threadfold: ${name}: warning: ${warning}`);
    const options = { ...this.#options, metadata: path === "-" ? {} : { file: basename(path) } };
    const { id, outcome } = await this.#store(transcript, name, { ...options, ...more });
    const includeDeleted = options.includeDeleted || outcome === "restored";
    for (const subagent of listSubagents(transcript, more.fallbackSession ?? id))
      await this.#store(subagent, name, { ...options, id: undefined, includeDeleted });
  }

  async #store(transcript: Transcript, file: string, options: ImportOptions): Promise<Imported> {
    const imported = await importSession(this.#memory, transcript, options);
    const { threads, deleted, leftOut } = this.report;
    if (imported.outcome === "deleted") deleted.push({ id: imported.id, file });
    else {
      const { thread, ...outcome } = imported;
      const { project, parent } = await accessThread(thread).read(({ head }) => head);
      threads.push({ ...outcome, project, parent: parent?.id, file });
      for (const [what, count] of outcome.added > 0 ? (transcript.agentLog?.leftOut ?? []) : [])
        if (!STORED_SEPARATELY.includes(what)) leftOut.set(what, (leftOut.get(what) ?? 0) + count);
    }
    return imported;
  }
}
