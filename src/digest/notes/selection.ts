import { sum } from "../../core/sum.js";
import { isStanding, type Note } from "./note.js";

/** The tokens of the handle, label and "…" marks on each message's line. */
const LINE_TOKENS = 7;

/** After this many notes in a row fail to fit, the room is treated as full. */
const MAX_MISSES = 30;

/** A growing set of chosen notes. A note is only ever added together with the notes that it needs. */
export class Selection {
  readonly #byId: ReadonlyMap<number, Note>;
  readonly #isVisible: (note: Note) => boolean;
  readonly #chosen = new Set<Note>();
  readonly #lines = new Set<number>();
  readonly #texts = new Set<string>();

  /** A note that `isVisible` is in the request already, so it costs nothing and is never chosen. */
  constructor(notes: readonly Note[], isVisible: (note: Note) => boolean = () => false) {
    this.#byId = new Map(notes.map((note) => [note.id, note]));
    this.#isVisible = isVisible;
  }

  /** Oldest first. */
  get notes(): Note[] {
    return [...this.#chosen].sort((a, b) => a.id - b.id);
  }

  /** The tokens of the chosen notes that have no lasting force. */
  get eventTokens(): number {
    return sum(this.#chosen, ({ force, tokens }) => (force === "none" ? tokens : 0));
  }

  withIds(ids: readonly number[]): Note[] {
    return ids.flatMap((id) => this.#byId.get(id) ?? []);
  }

  /** Returns `note` and the unchosen notes that it needs, or `undefined` if together they are over `maxTokens`. */
  #group(note: Note, maxTokens: number, tooLarge: ReadonlySet<Note>): { notes: Set<Note>; tokens: number } | undefined {
    const notes = new Set([note]);
    const lines = new Set<number>();
    let tokens = 0;
    for (const one of notes) {
      const line = digestLineId(one);
      tokens += one.tokens + (this.#lines.has(line) || lines.has(line) ? 1 : LINE_TOKENS);
      lines.add(line);
      if (tokens > maxTokens || tooLarge.has(one)) return undefined;
      for (const id of one.outcome ? one.needs.concat(one.outcome.ids) : one.needs) {
        const needed = this.#byId.get(id);
        if (needed && !this.#chosen.has(needed) && !this.#isVisible(needed)) notes.add(needed);
      }
    }
    return { notes, tokens };
  }

  /** Adds as many `candidates` as fit in `maxTokens`, in order. Returns the tokens that they take. */
  take(candidates: Iterable<Note>, maxTokens: number): number {
    let [spent, misses] = [0, 0];
    // A note that needs one of these is too large as well, so a long chain of corrections is walked only once.
    const tooLarge = new Set<Note>();
    for (const note of candidates) {
      if (this.#chosen.has(note) || this.#isVisible(note) || this.#texts.has(note.text)) continue;
      const group = this.#group(note, maxTokens - spent, tooLarge);
      if (!group) tooLarge.add(note);
      misses = group ? 0 : misses + 1;
      if (misses > MAX_MISSES) break;
      spent += group?.tokens ?? 0;
      for (const one of group?.notes ?? []) {
        this.#chosen.add(one);
        this.#lines.add(digestLineId(one));
        if (one.speaker === "user" || one === note) this.#texts.add(one.text);
      }
    }
    return spent;
  }
}

/**
 * Identifies the digest line that a note goes on. A message has one line for its standing instructions, and one for the
 * rest.
 */
const digestLineId = (note: Note): number => (isStanding(note) ? -note.seq : note.seq);
