/**
 * Turns texts into vectors: one for each text, in order, all of one length. It may throw. `signal` aborts when the
 * answer is no longer wanted. The first text of each call is a fixed one, by which a change of model is noticed.
 *
 * @example
 * ```ts
 * import { type Embedder, openMemory } from "threadfold";
 *
 * // A real embedder calls a model.
 * const embedder: Embedder = async (texts) => texts.map((text) => (/cat|pet/.test(text) ? [1, 0] : [0, 1]));
 * const memory = await openMemory("memory:", { embedder });
 * const thread = await memory.createThread();
 * await thread.append({ role: "user", content: "My cat is called Miso." });
 * await thread.idle();
 * console.log((await thread.search("pet"))[0]?.excerpt);
 * ```
 * ```text
 * My cat is called Miso.
 * ```
 */
export interface Embedder {
  (texts: string[], options: { readonly signal: AbortSignal }): Promise<number[][]>;
  /** Threads that were embedded under another name are embedded again. */
  readonly model?: string;
}
