export const FORCES = ["none", "likely", "standing"] as const;
/** How long a sentence applies: only in its turn (`"none"`), probably afterwards too, or until the user changes it. */
export type Force = (typeof FORCES)[number];

/** One sentence of the conversation, which the digest may quote. */
export interface Note {
  /** Notes are numbered in the order they were said. Adjacent sentences in a message have consecutive ids. */
  readonly id: number;
  readonly seq: number;
  /** `"other"` is a tool or a harness. */
  readonly speaker: "user" | "assistant" | "other";
  /** The speaker and any attachments, as the digest shows them. */
  readonly label: string;
  readonly text: string;
  readonly terms: readonly string[];
  readonly tokens: number;
  /** Its worth, judged by its position in the message and its cue words, before rarity and age are counted. */
  readonly weight: number;
  readonly position: number;
  /**
   * `"standing"` is a user's rule, preference or fact, which still applies after its turn. `"likely"` may be one, so it
   * has the same priority but is not listed as one.
   */
  readonly force: Force;
  readonly startsMessage: boolean;
  readonly endsMessage: boolean;
  /** The ids of the notes that it must be quoted with: its question, the start of its list, or its correction. */
  readonly needs: readonly number[];
  /** For a request whose turn has ended: how it ended, and the ids of the notes that say so. */
  readonly outcome?: { readonly status: "answered" | "interrupted"; readonly ids: readonly number[] };
}

/** A user's message and any proposal that it agreed to, as the ids of their notes. */
export interface UserRequest {
  /** Whether it is a nudge, which only says "yes" or "go on". The task is then an earlier request. */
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
  /** The latest tasks and the nudges that followed them, oldest first. */
  readonly requests: readonly UserRequest[];
  /** The ids of the notes on requests whose turn has not ended. */
  readonly waiting: readonly number[];
  /** Whether the assistant has started work on the waiting requests. */
  readonly isUnderWay: boolean;
  /** Whether the assistant has ever replied, and whether it has ever called a tool. */
  readonly hasReplied: boolean;
  readonly hasWorked: boolean;
  /** The ids of the last reply's notes, and of those among them that the user's next message answers. */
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
