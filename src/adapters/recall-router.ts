import { LRUCache } from "lru-cache";
import { RECALL_TOOL_NAME } from "../search/recall-tool-name.js";
import type { AnyThread } from "../threads/index.js";
import { accessThread, type SentRequest } from "../threads/internal.js";

/** A call is answered at once, so this only has to cover those that are under way together. */
const MAX_CALLS = 1000;

const callKey = ({ id }: AnyThread, callId: unknown): string => JSON.stringify([id, callId]);

/**
 * Routes each call of the recall tool to the branch of the request that it came from, which may no longer be current.
 */
export class RecallRouter {
  /** This sets `maxSize`, because `max` would allocate every slot up front in each adapter. */
  readonly #calls = new LRUCache<string, SentRequest["answerRecall"]>({ maxSize: MAX_CALLS, sizeCalculation: () => 1 });

  expect(thread: AnyThread, toolName: unknown, callId: unknown, answer: SentRequest["answerRecall"]): void {
    if (toolName === RECALL_TOOL_NAME) this.#calls.set(callKey(thread, callId), answer);
  }

  /** A call that it has not seen, as in a new process, reads the current branch. */
  async answer(thread: AnyThread | undefined, callId: unknown, input: unknown): Promise<string> {
    if (!thread) return "This conversation is not stored, so there is nothing to recall.";
    return this.#calls.get(callKey(thread, callId))?.(input) ?? accessThread(thread).answerRecall(input);
  }
}
