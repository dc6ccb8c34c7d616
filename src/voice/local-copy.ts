import type { Branch, MessageRecord } from "../log/index.js";
import type { Thread } from "../threads/index.js";
import { accessThread, createInProcess } from "../threads/internal.js";
import { applyEdits, type Change, type Editable } from "./edits.js";
import { type CallMessage, isCallMessage } from "./messages.js";
import { changePins, type Prompt, toPrompt } from "./prompt.js";
import { type MessageIds, writeChange } from "./write-change.js";

export interface LocalMessage extends Editable {
  readonly message: CallMessage;
}

const countTurns = (said: readonly LocalMessage[]): number =>
  said.filter(({ id, message }) => id !== undefined && message.role === "user").length;

/** The call as this process has it: a thread from which requests are made, and its newest messages to read at once. */
export class LocalCopy {
  readonly thread: Thread<unknown>;
  readonly #ids: Map<number, number>;
  #prompt: Prompt;
  #said: LocalMessage[];
  #turnCount: number;
  #written: Promise<unknown> = Promise.resolve();

  /** `records` are all the messages of `thread`. */
  constructor(thread: Thread<unknown>, [first, ...records]: readonly MessageRecord[], ids: MessageIds) {
    this.thread = thread;
    this.#ids = new Map(ids);
    this.#prompt = toPrompt(thread.id, first);
    this.#said = records.flatMap(({ seq, format, message }) =>
      format === "openai-chat" && isCallMessage(message) ? { id: ids.get(seq), message } : [],
    );
    this.#turnCount = countTurns(this.#said);
  }

  get prompt(): Prompt {
    return this.#prompt;
  }

  get said(): readonly LocalMessage[] {
    return this.#said;
  }

  get messages(): CallMessage[] {
    return this.#said.map(({ message }) => message);
  }

  get turnCount(): number {
    return this.#turnCount;
  }

  /** Resolves once the thread has every change so far. After one has failed, it always throws. */
  get written(): Promise<unknown> {
    return this.#written;
  }

  /** Lets go of all but the newest `count` messages. The thread keeps them. */
  keepNewest(count: number): void {
    this.#said = this.#said.slice(-count);
  }

  apply(change: Change): void {
    if (change.kind === "edit") {
      this.#said = applyEdits<LocalMessage>(this.#said, change.edits, (id, message) => ({ id, message }));
      this.#turnCount += countTurns(change.edits.filter((edit) => edit.kind === "add"));
    } else this.#prompt = changePins(this.#prompt, change);
    if (change.kind === "reset") [this.#said, this.#turnCount] = [[], 0];
    this.#write(change);
  }

  #write(change: Change): void {
    const writing = accessThread(this.thread).write(async (draft, branch) => {
      for (const [seq, id] of await writeChange(branch, draft, change, this.#ids)) this.#ids.set(seq, id);
    });
    this.#written = Promise.all([this.#written, writing]).then(() => {});
    this.#written.catch(() => {});
    // Usage only corrects the count of tokens, so the call goes on without one that cannot be read.
    if (change.kind === "edit" && change.usage) this.thread.update({ usage: change.usage }).catch(() => {});
  }
}

/** Copies a branch into this process, under the same seqs. */
export async function copyBranch(branch: Branch, ids: MessageIds): Promise<LocalCopy> {
  const thread = await createInProcess(branch.head.id, branch);
  return new LocalCopy(thread, await accessThread(thread).read((copied) => copied.records()), ids);
}
