import * as z from "zod";
import { extendPath, writeMessage } from "../add-messages.js";
import type { Draft } from "../draft.js";
import { encode } from "../encoding.js";
import { extendHash, pathName } from "../path-hash.js";
import { EMPTY_PATH, newestSeq, type Place } from "../records.js";
import { type OldMessage, type Position, upgradeThinking } from "./format-1.js";
import type { OldLog } from "./old-log.js";

/** A message's place in the tree, with the newest decisions that cover nothing after it. */
type TreeNode = Pick<Place, "path" | "branch" | "updatedAt" | "checkpoint" | "summary" | "archived">;

/** The number of the newest record of `lane` that ends at each seq. `field` holds that seq. */
async function indexByLastSeq(log: OldLog, lane: string, field: string): Promise<Map<number | undefined, number>> {
  const records = await log.readAll(lane, z.object({ [field]: z.int() }));
  return new Map([...records].map(([number, record]) => [record[field], number]));
}

/** Writes messages, branches and places of format 2 into a draft. */
export class NewTree {
  readonly #log: OldLog;
  readonly #draft: Draft;
  readonly #checkpoints: ReadonlyMap<number | undefined, number>;
  readonly #summaries: ReadonlyMap<number | undefined, number>;
  readonly #nodes = new Map<number, TreeNode>();
  /** The messages that nothing follows. Each ends a branch. */
  readonly #tips = new Map<number, TreeNode>();

  static async start(log: OldLog, draft: Draft): Promise<NewTree> {
    const checkpoints = await indexByLastSeq(log, "checkpoint", "through");
    return new NewTree(log, draft, checkpoints, await indexByLastSeq(log, "summary", "to"));
  }

  private constructor(
    log: OldLog,
    draft: Draft,
    checkpoints: ReadonlyMap<number | undefined, number>,
    summaries: ReadonlyMap<number | undefined, number>,
  ) {
    this.#log = log;
    this.#draft = draft;
    this.#checkpoints = checkpoints;
    this.#summaries = summaries;
  }

  /** A damaged message has no `content`. It keeps its place in the tree, and its record is left as it is. */
  addMessage(seq: number, parent: number, content: OldMessage["content"] | undefined): void {
    const draft = this.#draft;
    const { updatedAt, archived } = this.#log.head;
    const before = this.#nodes.get(parent);
    const path = before?.path ?? EMPTY_PATH;
    const branch = this.#tips.get(parent)?.branch ?? draft.takeNumber("branch");
    const end = extendHash(draft.head, path, content ?? { message: { damaged: seq } });
    const node = {
      path: extendPath(draft, path, seq, end),
      branch,
      updatedAt: Math.min(content?.at ?? updatedAt, updatedAt),
      checkpoint: this.#checkpoints.get(seq) ?? before?.checkpoint,
      summary: this.#summaries.get(seq) ?? before?.summary,
      archived: archived?.seq === seq ? archived : before?.archived,
    };
    this.#nodes.set(seq, node);
    this.#tips.delete(parent);
    this.#tips.set(seq, node);
    if (!content) return;
    // The old `chain` is not kept: it has no salt, so it would let an erased message be guessed.
    writeMessage(draft, { parent, branch, hash: end.hash, ...content });
    draft.records.set(pathName(end.hash), String(seq));
  }

  /** Saves the end of every branch, under the body and settings that the thread has now. */
  saveBranches(): void {
    const { head } = this.#log;
    const { budget, window, model, format } = head.settings;
    const saved = { settings: { budget, window, model, format }, lastSeq: newestSeq(head) };
    for (const [tip, node] of this.#tips) {
      const { branch, path, updatedAt } = node;
      // Nothing says what its thinking was produced under, so none of it is sent.
      const place = { ...node, body: head.body, thinking: { after: tip, prefix: "" } };
      this.#draft.records.set(`branch/${branch}`, encode({ tip, count: path.count, updatedAt }));
      this.#draft.records.set(`place/${tip}`, encode({ place, ...saved }));
    }
  }

  /** `position` with the checkpoint and summary that are sure to be on the path which ends at `tip`. */
  withDecisionsAt(position: Position, tip: number): Position {
    const { checkpoint, summary } = this.#nodes.get(tip) ?? {};
    return { ...position, checkpoint, summary, anchor: undefined };
  }

  /** The place of a head or a snapshot. Returns `undefined` if damage has left its path short of some messages. */
  findPlace(position: Position, tip: number, lastSeq: number): Place | undefined {
    const { path = EMPTY_PATH, updatedAt = this.#log.head.updatedAt } = this.#nodes.get(tip) ?? {};
    if (path.count !== position.branch.count) return undefined;
    const { body, checkpoint, summary, archived, ceiling, anchor: usage } = position;
    const [branch, thinking] = [this.#tips.get(tip)?.branch, upgradeThinking(position.thinking, lastSeq)];
    return { path, branch, updatedAt, body, checkpoint, summary, archived, usage, ceiling, thinking };
  }
}
