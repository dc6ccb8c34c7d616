import { sum } from "../../core/sum.js";
import { isStanding, type Note } from "./note.js";

/** The handle, the label and the marks of what was cut, on each message's line. */
const LINE_TOKENS = 7;

/** After this many notes in a row that do not fit, the room is as good as full. */
const MAX_MISSES = 30;

/** A growing choice of notes, in which none is without the notes that it needs. */
export class Selection {
  readonly #byId: ReadonlyMap<number, Note>;
  readonly #isVisible: (note: Note) => boolean;
  readonly #chosen = new Set<Note>();
  readonly #lines = new Set<number>();
  readonly #texts = new Set<string>();

  /** What `isVisible` is in the request anyway, so it costs nothing and is not chosen. */
  constructor(notes: readonly Note[], isVisible: (note: Note) => boolean = () => false) {
    this.#byId = new Map(notes.map((note) => [note.id, note]));
    this.#isVisible = isVisible;
  }

  /** Oldest first. */
  get notes(): Note[] {
    return [...this.#chosen].sort((a, b) => a.id - b.id);
  }

  /** Of the chosen notes that have no lasting force. */
  get eventTokens(): number {
    return sum(this.#chosen, ({ force, tokens }) => (force === "none" ? tokens : 0));
  }

  withIds(ids: readonly number[]): Note[] {
    return ids.flatMap((id) => this.#byId.get(id) ?? []);
  }

  /** `note` with all that it needs and is not chosen yet. `undefined` if that is over `maxTokens`. */
  #group(note: Note, maxTokens: number, tooLarge: ReadonlySet<Note>): { notes: Set<Note>; tokens: number } | undefined {
    const notes = new Set([note]);
    const lines = new Set<number>();
    let tokens = 0;
    for (const one of notes) {
      const line = lineOf(one);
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

  /** Takes those of `candidates` that fit in `maxTokens`, in their order. Returns the tokens that they take. */
  take(candidates: Iterable<Note>, maxTokens: number): number {
    let [spent, misses] = [0, 0];
    // Whatever needs one of these is too large as well, so a long chain of corrections is walked only once.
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
        this.#lines.add(lineOf(one));
        if (one.speaker === "user" || one === note) this.#texts.add(one.text);
      }
    }
    return spent;
  }
}

/** A message has one line among the standing instructions, and one for the rest. */
const lineOf = (note: Note): number => (isStanding(note) ? -note.seq : note.seq);
