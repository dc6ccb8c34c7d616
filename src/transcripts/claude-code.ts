import { type JsonObject, objectOf, scalarText, stringOf } from "../core/json.js";
import { anthropic } from "../formats/anthropic/index.js";
import { blocksOf } from "../formats/anthropic/write.js";
import { EMPTY_ENVELOPE } from "../formats/codec.js";
import {
  ABANDONED,
  branchTo,
  COMPACTION,
  type LeaveOut,
  type LogKind,
  type LogReader,
  type TreeNode,
  toMilliseconds,
} from "./log-reader.js";

interface Node extends TreeNode {
  readonly isSidechain: boolean;
  readonly isSummary: boolean;
  readonly time: number;
  /** Absent on bookkeeping records, which are still links in the chain. */
  readonly message?: { role: "user" | "assistant"; id?: string; model?: string; content: unknown };
}

function messageIn(record: JsonObject, leaveOut: LeaveOut): Node["message"] {
  const type = scalarText(record.type).toLowerCase();
  const { id, model, content } = objectOf(record.message);
  const attachment = objectOf(record.attachment);
  // What the user types while the agent is working is logged as an attachment.
  if (attachment.type === "queued_command") return { role: "user", content: attachment.prompt };
  if (type === "attachment") leaveOut("attachment of the harness");
  else if (model === "<synthetic>") leaveOut("notice that no model wrote");
  else if (type === "user" || type === "assistant")
    return { role: type, id: stringOf(id), model: stringOf(model), content };
  return undefined;
}

const idsIn = ({ message }: Node, type: string, key: string): unknown[] =>
  blocksOf(message?.content).flatMap((block) => (objectOf(block).type === type ? [objectOf(block)[key]] : []));
const resultIds = (node: Node): unknown[] => idsIn(node, "tool_result", "tool_use_id");

/** Parallel calls fork the chain, so the rest of a live reply, and the results of its calls, are live too. */
function liveNodes(nodes: readonly Node[]): Node[] {
  const lastMain = nodes.findLastIndex((node) => node.message && !node.isSidechain);
  const branch = branchTo(nodes, lastMain >= 0 ? lastMain : nodes.findLastIndex((node) => node.message));
  const replies = new Set([...branch].map((node) => node.message?.id));
  const answered = new Set([...branch].flatMap(resultIds));
  const unanswered = new Set<unknown>();
  return nodes.filter((node) => {
    const isLive =
      branch.has(node) ||
      (node.message?.id ? replies.has(node.message.id) : resultIds(node).some((id) => unanswered.delete(id)));
    for (const id of isLive ? idsIn(node, "tool_use", "id") : []) if (!answered.has(id)) unanswered.add(id);
    return isLive;
  });
}

/** `push(...items)` runs out of stack on a very long list. */
function addAll(list: unknown[], items: readonly unknown[]): void {
  for (const item of items) list.push(item);
}

/** The log has a line for each block of a reply and for each result. The request had one message for each group. */
function toMessages(nodes: readonly Node[], leaveOut: LeaveOut): { messages: JsonObject[]; times: number[] } {
  const messages: { role: string; content: unknown }[] = [];
  const times: number[] = [];
  let reply: { id: string | undefined; blocks: unknown[]; results?: unknown[] } | undefined;
  for (const node of nodes) {
    const { message } = node;
    if (!message) continue;
    const blocks = [...blocksOf(message.content)];
    // A summary stays only if it is all that the file has of what came before.
    if (node.isSummary && messages.length > 0) leaveOut(COMPACTION);
    else if (message.role === "assistant" && message.id && message.id === reply?.id) addAll(reply.blocks, blocks);
    else if (message.role === "assistant") {
      reply = { id: message.id, blocks };
      messages.push({ role: "assistant", content: blocks });
    } else if (!reply || resultIds(node).length === 0) messages.push({ role: "user", content: message.content });
    else if (reply.results) addAll(reply.results, blocks);
    else {
      reply.results = blocks;
      messages.push({ role: "user", content: blocks });
    }
    if (times.length < messages.length) times.push(node.time);
  }
  return { messages, times };
}

function open(leaveOut: LeaveOut): LogReader {
  const nodes = new Map<string, Node>();
  return {
    add(record) {
      const id = stringOf(record.uuid);
      // A resumed session can write its earlier lines again.
      if (id === undefined || nodes.has(id)) return;
      nodes.set(id, {
        id,
        parentId:
          stringOf(record.parentUuid) ??
          stringOf(record.logicalParentUuid) ??
          (record.subtype === "compact_boundary" ? undefined : null),
        isSidechain: record.isSidechain === true,
        isSummary: record.isCompactSummary === true,
        time: toMilliseconds(record),
        message: messageIn(record, leaveOut),
      });
    },
    finish() {
      const all = [...nodes.values()];
      const live = new Set(liveNodes(all));
      for (const node of all)
        if (node.message && !live.has(node)) leaveOut(node.isSidechain ? "message of a subagent" : ABANDONED);
      const model = [...live].findLast((node) => node.message?.model)?.message?.model;
      const { messages, times } = toMessages([...live], leaveOut);
      return { format: "anthropic", body: { ...anthropic.build({ ...EMPTY_ENVELOPE, model }), messages }, times };
    },
  };
}

export const claudeCode: LogKind = {
  name: "Claude Code",
  recognises: (record) => "parentUuid" in record && "uuid" in record,
  open,
};
