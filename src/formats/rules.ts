/** What a provider accepts, as plain data. docs/provider-rules.md states each rule in words, with its source. */
export interface Rules {
  /** Whether system messages may open the history, and whether there may be several. */
  readonly prompt: "in-history" | "one-message" | "outside";
  /** Where a system message is allowed once the conversation has begun. */
  readonly laterSystem: "anywhere" | "after-user" | "before-reply" | "nowhere";
  /** What the conversation may start with. */
  readonly opening: "anything" | "no-call" | "user";
  readonly refusesFinalReply: boolean;
  /** User and assistant must take turns, not counting calls and results. */
  readonly alternates: boolean;
  /**
   * Whether consecutive messages from one side must be joined, with results on the user's side. `"preferred"` leaves
   * the caller's own adjacent messages separate.
   */
  readonly takesTurns?: "preferred" | "required";
  /** Whether the provider stores a prompt that the model can answer with no history. */
  readonly allowsEmptyHistory?: boolean;
  readonly refusesBlankText: boolean;
  readonly refusesBlankReply: boolean;
  /** A reply needs something besides reasoning. */
  readonly refusesBareReasoning: boolean;
  /** Whether the provider joins two replies in a row, which breaks their signatures. */
  readonly refusesJoinedReasoning: boolean;
  /** Signed reasoning is valid only while everything before it is unchanged. */
  readonly bindsReasoning: boolean;
  readonly needsObjectArguments: boolean;
  /** Whether a result may come anywhere after its call. */
  readonly allowsLateResults: boolean;
  readonly allowsResultMedia: boolean;
  /** Whether the results of one reply share a message. `"preferred"` joins only those that threadfold wrote. */
  readonly resultsTogether: "no" | "preferred" | "required";
  /** A turn of calls must be followed by its results, and not by more of the same reply. */
  readonly refusesSplitCalls?: boolean;
  /** Whether the start of the history is on the server, where it may have the calls that the first results answer. */
  readonly followsStoredHistory?: boolean;
  /** A regular expression that call ids must match. */
  readonly idPattern?: string;
  readonly needsUniqueIds: boolean;
  readonly maxBytes?: number;
  readonly maxImages?: number;
  readonly maxDocuments?: number;
  readonly maxSidePixels?: number;
  /** A lower limit on images that applies once any of them is larger than `sidePixels`. */
  readonly largeImages?: { readonly sidePixels: number; readonly maxImages: number };
}

/** The rules that every provider shares. Each format states how it differs. */
export const BASE_RULES: Rules = {
  prompt: "in-history",
  laterSystem: "anywhere",
  opening: "anything",
  refusesFinalReply: false,
  alternates: false,
  refusesBlankText: false,
  refusesBlankReply: false,
  refusesBareReasoning: true,
  refusesJoinedReasoning: false,
  bindsReasoning: false,
  needsObjectArguments: false,
  allowsLateResults: false,
  allowsResultMedia: true,
  resultsTogether: "no",
  needsUniqueIds: true,
};

/** The rules for a server that only imitates a format, and whose own rules are not known. */
export const FEWEST_RULES: Rules = { ...BASE_RULES, refusesBareReasoning: false, needsUniqueIds: false };
