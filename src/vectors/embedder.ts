/**
 * Turns texts into vectors: one for each text, in order, all of one length. It may throw. `signal` aborts when the
 * answer is no longer wanted. The first text of each call is a fixed one, by which a change of model is noticed.
 *
 * @example
 * const embedder: Embedder = async (texts) => (await embedMany({ model, values: texts })).embeddings;
 * const memory = await openMemory("sqlite:chat.db", { embedder });
 */
export interface Embedder {
  (texts: string[], options: { readonly signal: AbortSignal }): Promise<number[][]>;
  /** Threads that were embedded under another name are embedded again. */
  readonly model?: string;
}
