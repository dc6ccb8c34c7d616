/**
 * A function that returns one vector for each text, in order. All the vectors must have the same length. If it throws,
 * search falls back to matching words. `signal` aborts when the result is no longer needed.
 *
 * The first text of every call is a fixed probe, whose vector lets threadfold notice that the model has changed.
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
  /** The model's name. Threads that were embedded under a different name are embedded again. */
  readonly model?: string;
}
