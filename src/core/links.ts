// Links say that one part needs another. A format says what each part provides and needs. The planner keeps what is
// needed (`compaction/needed.ts`), and repair deals with any need that is not met (`formats/repair/repair-links.ts`).
import type { JsonObject } from "./json.js";

/** What a citation can point at. The last two are cited by their position in the request. */
export const CITABLE_KINDS = ["web page", "document", "search result"] as const;

/**
 * A `"call"` is what a result answers. A `"program"` is code that runs on the provider's side and makes calls. A
 * `"tool"` is a deferred tool that has been loaded. A `"definition"` defines a tool that only the history declares.
 */
export type LinkKind = "call" | "approval" | "program" | "tool" | "definition" | (typeof CITABLE_KINDS)[number];

interface Link {
  readonly kind: LinkKind;
  /** An id, a tool's name, a page's URL or a document's title. */
  readonly id: string;
}

export interface ToolDefinition {
  readonly name: string;
  readonly description?: string;
  /** JSON Schema. */
  readonly parameters?: JsonObject;
}

export interface Provision extends Link {
  /**
   * The deferred tool whose definition the provider inserts here, or `"inline"` if the part contains the definition
   * itself.
   */
  readonly loads?: ToolDefinition | "inline";
}

/** The keys that lead to a value in a part's JSON. */
export type Field = readonly (string | number)[];

export interface Need extends Link {
  /**
   * Where the reference is, so that repair can remove just the reference. Without this, repair drops the whole opaque
   * part.
   */
  readonly field?: Field;
  /**
   * Whether the provider is thought to accept a request in which this need is not met. The planner still keeps what is
   * needed.
   */
  readonly mayBeMissing?: boolean;
  /** Whether the part only cancels the thing that it needs, so that both can be dropped together. */
  readonly withdraws?: boolean;
  /** For a source that is cited by position: its index among sources of its kind, and text that it must contain. */
  readonly position?: { readonly index: number; readonly quote: string };
}

/** A wildcard id, for a provision whose real id cannot be seen. */
export const ANY_ID = "*";

/** A wildcard for `mayBeCallFor`, for a reference that could be a call of any type. */
export const ANY_CALL = "*";

export const isSource = ({ kind }: Link): boolean => CITABLE_KINDS.some((one) => one === kind);

/** A program is also a call, so the two kinds share one key. */
export const linkKey = ({ kind, id }: Link): string => `${kind === "program" ? "call" : kind} ${id}`;
