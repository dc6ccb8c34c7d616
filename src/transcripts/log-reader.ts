import type { JsonObject } from "../core/json.js";
import type { Format } from "../formats/codec.js";

/** Counts what a reader leaves out, by its description in the singular, so that nothing goes silently. */
export type LeaveOut = (what: string, count?: number) => void;

/** When each message was logged, in milliseconds since 1970. `NaN` where the log does not say. */
export type Times = readonly number[];

export const toMilliseconds = ({ timestamp }: JsonObject): number =>
  typeof timestamp === "number" || typeof timestamp === "string" ? new Date(timestamp).getTime() : Number.NaN;

/** Turns one agent's log into a request body. It keeps only what it needs of each record. */
export interface LogReader {
  add(record: JsonObject): void;
  finish(): { readonly body: JsonObject; readonly format: Format; readonly times: Times };
}

export interface LogKind {
  /** The agent that writes it. */
  readonly name: string;
  recognises(record: JsonObject): boolean;
  open(leaveOut: LeaveOut): LogReader;
}

export const ABANDONED = "message on an abandoned branch";
export const COMPACTION = "earlier compaction";

export interface TreeNode {
  readonly id: string | undefined;
  /** `null` at a root. */
  readonly parentId: string | null | undefined;
}

/**
 * The nodes from the root to `leaf`. Where a parent is not named, or its line was lost, the node before it in the file
 * takes its place.
 */
export function branchTo<N extends TreeNode>(nodes: readonly N[], leaf: number): Set<N> {
  const indexes = new Map(nodes.map((node, at) => [node.id, at]));
  const branch = new Set<N>();
  for (let at = leaf, node = nodes[at]; node && !branch.has(node); node = nodes[at]) {
    branch.add(node);
    at =
      node.parentId === null ? -1 : ((node.parentId === undefined ? undefined : indexes.get(node.parentId)) ?? at - 1);
  }
  return branch;
}
