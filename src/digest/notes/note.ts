export const FORCES = ["none", "likely", "standing"] as const;
export type Force = (typeof FORCES)[number];

/** One sentence of the conversation, which the digest may quote. */
export interface Note {
  /** Notes are numbered in the order in which they were said. Neighbours in a message have neighbouring numbers. */
  readonly id: number;
  readonly seq: number;
  /** `"other"` is a tool or a harness. */
  readonly speaker: "user" | "assistant" | "other";
  /** Who said it, and with what attached, as the digest shows that. */
  readonly label: string;
  readonly text: string;
  readonly terms: readonly string[];
  readonly tokens: number;
  /** What its place and its cues say that it is worth, before rarity and age are counted. */
  readonly weight: number;
  readonly position: number;
  /**
   * `"standing"` is a rule, a preference or a fact of the user's, which outlasts its turn. `"likely"` may be one, so it is
   * kept as well as those are, but is not called one.
   */
  readonly force: Force;
  readonly startsMessage: boolean;
  readonly endsMessage: boolean;
  /** The ids of the notes without which it would mislead: its question, the start of its list, its correction. */
  readonly needs: readonly number[];
  /** For a request whose turn has ended: how it ended, and the ids of the notes that say so. */
  readonly outcome?: { readonly status: "answered" | "interrupted"; readonly ids: readonly number[] };
}

/** A user's message, and the proposal that it agreed to, by the ids of their notes. */
export interface Request {
  /** It only says yes, or to go on, so the task is an earlier request. */
  readonly isNudge: boolean;
  readonly ids: readonly number[];
}

/** The notes on a conversation so far, and what is needed to go on reading it. */
export interface Notebook {
  /** Oldest first. */
  readonly notes: readonly Note[];
  readonly nextId: number;
  /** The first request, with the short messages that followed it. */
  readonly opening: readonly number[];
  readonly userMessages: number;
  /** The latest tasks and the nudges after them, oldest first. */
  readonly requests: readonly Request[];
  /** The requests whose turn has not ended. */
  readonly waiting: readonly number[];
  /** Whether the assistant has begun on them. */
  readonly isUnderWay: boolean;
  /** Whether the assistant has ever replied, and ever called a tool. */
  readonly hasReplied: boolean;
  readonly hasWorked: boolean;
  /** The last reply, and the sentences in it that the user's next message answers. */
  readonly lastReply: readonly number[];
  readonly asked: readonly number[];
}

export const EMPTY_NOTEBOOK: Notebook = {
  notes: [],
  nextId: 0,
  opening: [],
  userMessages: 0,
  requests: [],
  waiting: [],
  isUnderWay: false,
  hasReplied: false,
  hasWorked: false,
  lastReply: [],
  asked: [],
};

export const isStanding = ({ force }: Note): boolean => force === "standing";
