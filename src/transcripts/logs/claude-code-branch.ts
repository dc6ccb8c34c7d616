// Finds the lines of a Claude Code log that make up one branch, and rebuilds the messages that its requests had.
import { objectOf } from "../../core/json.js";
import { asBlocks } from "../../formats/anthropic/write.js";
import { type History, type LoggedCompaction, type Step, toHistory } from "./history.js";
import type { LogTree, TreeNode } from "./log-tree.js";

export interface Line extends TreeNode {
  readonly at: number | undefined;
  readonly message?: { role: "user" | "assistant"; id?: string; model?: string; content: unknown };
  /** It was added in the course of a turn, so nobody can rewind to it. */
  readonly isInjected: boolean;
  /** The text of a compaction summary. */
  readonly summary?: string;
  readonly boundary?: LoggedCompaction;
}

const idsIn = ({ message }: Line, type: string, key: string): unknown[] =>
  asBlocks(message?.content).flatMap((block) => (objectOf(block).type === type ? [objectOf(block)[key]] : []));
const resultIds = (line: Line): unknown[] => idsIn(line, "tool_result", "tool_use_id");
const isPrompt = (line: Line): boolean =>
  line.message?.role === "user" && !line.isInjected && resultIds(line).length === 0;

/**
 * The lines of `chain` that are followed by bookkeeping records and then a user message. A bookkeeping record can name
 * an outdated parent, which makes the chain skip a reply that was never abandoned.
 */
function findDetours(chain: readonly Line[]): Set<Line> {
  const detours = new Set<Line>();
  let next: Line | undefined;
  let nextMessage: Line | undefined;
  for (const line of chain.toReversed()) {
    if (next && !next.message && nextMessage?.message?.role === "user") detours.add(line);
    next = line;
    if (line.message) nextMessage = line;
  }
  return detours;
}

/** Parallel calls fork the chain, so the rest of a live reply, the results of its calls and what came with them are live too. */
export function findBranch(tree: LogTree<Line>, leaf: number): Line[] {
  const chain = tree.branchTo(leaf);
  const [onChain, passedOver] = [new Set(chain), findDetours(chain)];
  const replies = new Set(chain.map(({ message }) => message?.id));
  const answered = new Set(chain.flatMap(resultIds));
  const unanswered = new Set<unknown>();
  const beside = new Set<Line>();

  function belongs(line: Line): boolean {
    const parent = tree.parentOf(line);
    const results = resultIds(line);
    if (results.length > 0 && results.filter((id) => unanswered.delete(id)).length === 0) return false;
    if (parent && passedOver.has(parent) && !isPrompt(line)) {
      passedOver.add(line);
      return true;
    }
    if (line.message?.id) return replies.has(line.message.id);
    if (results.length > 0) return true;
    return parent !== undefined && beside.has(parent) && (!line.message || line.isInjected);
  }
  return tree.nodes.filter((line) => {
    if (!onChain.has(line)) {
      if (!belongs(line)) return false;
      beside.add(line);
    }
    for (const id of idsIn(line, "tool_use", "id")) if (!answered.has(id)) unanswered.add(id);
    return true;
  });
}

/** `push(...items)` runs out of stack on a very long list. */
function addAll(list: unknown[], items: readonly unknown[]): void {
  for (const item of items) list.push(item);
}

/** The log has a line for each block of a reply and for each result. The request had one message for each group. */
export function readBranch(lines: readonly Line[]): History {
  const steps: Step[] = [];
  let hasMessages = false;
  let reply: { id: string | undefined; blocks: unknown[]; results?: unknown[] } | undefined;
  for (const line of lines) {
    const { message, at, summary, boundary } = line;
    if (boundary) steps.push({ compaction: boundary });
    if (!message) continue;
    const blocks = [...asBlocks(message.content)];
    const add = (content: unknown) => steps.push({ message: { role: message.role, content }, at });
    // A summary stays a message only if it is all that the file has of what came before.
    if (summary !== undefined && hasMessages) {
      const last = steps.at(-1);
      if (last && "compaction" in last && last.compaction.summary === undefined)
        steps[steps.length - 1] = { compaction: { ...last.compaction, summary } };
      else steps.push({ compaction: { at, summary } });
    } else if (message.role === "assistant" && message.id && message.id === reply?.id) addAll(reply.blocks, blocks);
    else if (message.role === "assistant") {
      reply = { id: message.id, blocks };
      add(blocks);
    } else if (!reply || resultIds(line).length === 0) add(message.content);
    else if (reply.results) addAll(reply.results, blocks);
    else {
      reply.results = blocks;
      add(blocks);
    }
    hasMessages = true;
  }
  return toHistory(steps);
}
