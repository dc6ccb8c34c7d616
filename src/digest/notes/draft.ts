import { sum } from "../../core/sum.js";
import { cuesIn } from "../../search/cues.js";
import { extractTerms } from "../../search/terms.js";
import type { CountText } from "../../tokens/tokenizer.js";
import type { Note, Notebook } from "./note.js";
import type { AnalyzedSentence, Prose } from "./sentences.js";
import type { Utterance } from "./utterances.js";

export const distinctTerms = (text: string): string[] => [...new Set(extractTerms(text))];

export const idsOf = (notes: readonly Note[]): number[] => notes.map(({ id }) => id);

/**
 * Adds position, cues and terms to each sentence of a message. `others` are the other speaker's terms in the same turn.
 */
export function analyzeSentences({ sentences }: Prose, others: ReadonlySet<string> = new Set()): AnalyzedSentence[] {
  return sentences.map((sentence, index) => {
    const terms = distinctTerms(sentence.text);
    const echo = sum(terms, (term) => Number(others.has(term))) / Math.max(1, terms.length);
    return { ...sentence, index, count: sentences.length, has: cuesIn(sentence.text), terms, echo };
  });
}

type Judgement = Pick<Note, "weight"> & Partial<Pick<Note, "force" | "needs">>;

/** A mutable copy of a notebook, to which notes are added. The original notebook is never changed. */
export class NotebookDraft {
  readonly state: { -readonly [K in Exclude<keyof Notebook, "notes">]: Notebook[K] };
  readonly count: CountText;
  readonly #notes: Map<number, Note>;

  constructor({ notes, ...state }: Notebook, count: CountText) {
    this.#notes = new Map(notes.map((note) => [note.id, note]));
    this.state = state;
    this.count = count;
  }

  get notes(): Note[] {
    return [...this.#notes.values()];
  }

  withIds(ids: readonly number[]): Note[] {
    return ids.flatMap((id) => this.#notes.get(id) ?? []);
  }

  change(id: number, changes: (note: Note) => Partial<Note>): void {
    const note = this.#notes.get(id);
    if (note) this.#notes.set(id, { ...note, ...changes(note) });
  }

  /** Records how the turn of the waiting requests ended. */
  endTurn(status: "answered" | "interrupted", ids: readonly number[]): void {
    for (const id of this.state.waiting)
      this.change(id, ({ needs, outcome }) => ({
        outcome: { status, ids },
        // If the user asked to continue a request, its first outcome is kept too.
        needs: outcome && needs.every((needed) => needed < id) ? [...needs, ...outcome.ids] : needs,
      }));
  }

  /** Adds a note for each sentence of one message. */
  add(
    said: Utterance,
    sentences: readonly AnalyzedSentence[],
    endsInGap: boolean,
    judge: (sentence: AnalyzedSentence) => Judgement,
  ): Note[] {
    const { kind, seq, label, position } = said;
    const added: Note[] = [];
    for (const sentence of sentences) {
      const { text, terms, index, parent = -1, followsGap } = sentence;
      const { weight, force = "none", needs = [] } = judge(sentence);
      const parentId = added[parent]?.id;
      const id = this.state.nextId + Number(followsGap);
      this.state.nextId = id + 1;
      const note: Note = {
        id,
        seq,
        speaker: kind === "user" || kind === "assistant" ? kind : "other",
        label,
        text,
        terms,
        tokens: this.count(text),
        weight: Math.round(100 * weight) / 100,
        position,
        force,
        startsMessage: index === 0 && !followsGap,
        endsMessage: index === sentences.length - 1 && !endsInGap,
        needs: parentId === undefined ? needs : [parentId, ...needs],
        outcome: undefined,
      };
      added.push(note);
      this.#notes.set(id, note);
    }
    return added;
  }
}
