import { isObject, type JsonObject, listOf, objectOf, scalarText, stringOf } from "../../core/json.js";
import { type Content, type Part, textPart } from "../../core/message.js";
import type { LoggedCompaction } from "./history.js";
import {
  ABANDONED,
  type LeaveOut,
  type LogKind,
  type LogReader,
  readCount,
  readName,
  readTime,
  type Session,
  THINKING,
} from "./log-reader.js";
import { LogTree, type TreeNode } from "./log-tree.js";
import { callPart, type NeutralMessage, type NeutralStep, writeConversation } from "./neutral-log.js";

interface Node extends TreeNode {
  readonly message?: NeutralMessage;
  readonly compaction?: LoggedCompaction;
}

function readContent(block: unknown, leaveOut: LeaveOut): Content[] {
  const { type, text, data, mimeType } = objectOf(block);
  if (typeof block === "string" || type === "text") return [textPart(stringOf(block) ?? stringOf(text) ?? "")];
  if (type === "image") return [{ type: "media", kind: "image", data: stringOf(data), mediaType: stringOf(mimeType) }];
  leaveOut(type === "thinking" ? THINKING : "block of an unknown type");
  return [];
}

function replyParts({ api, content }: JsonObject, leaveOut: LeaveOut): Part[] {
  return listOf(content).flatMap((block): Part[] => {
    const { type, id, name, arguments: input, thinking, thinkingSignature: signature, redacted } = objectOf(block);
    if (type === "toolCall") return [callPart(id, name, input)];
    if (type !== "thinking" || !signature || api !== "anthropic-messages") return readContent(block, leaveOut);
    const raw = redacted ? { type: "redacted_thinking", data: signature } : { type, thinking, signature };
    return [{ type: "reasoning", text: "", raw }];
  });
}

function toMessage(entry: JsonObject, leaveOut: LeaveOut): NeutralMessage {
  const content = () => listOf(entry.content ?? entry.summary).flatMap((block) => readContent(block, leaveOut));
  switch (scalarText(entry.role).toLowerCase()) {
    case "assistant":
      return { role: "assistant", parts: replyParts(entry, leaveOut), model: readName(entry.model) };
    case "toolresult":
      return {
        role: "tool",
        parts: [
          { type: "result", id: scalarText(entry.toolCallId), content: content(), isError: entry.isError === true },
        ],
      };
    case "bashexecution": {
      const text = `<shell_command>\n$ ${scalarText(entry.command)}\n${scalarText(entry.output)}\n</shell_command>`;
      return { role: "user", parts: entry.excludeFromContext ? [] : [textPart(text)] };
    }
    default:
      return { role: "user", parts: content() };
  }
}

function toNode(record: JsonObject, leaveOut: LeaveOut): Node {
  const at = readTime(record.timestamp);
  const links = { id: stringOf(record.id), parentId: record.parentId === null ? null : stringOf(record.parentId) };
  // An entry that has a message is read whatever its type says, so that no message is lost silently.
  switch (isObject(record.message) ? "message" : record.type) {
    case "compaction":
      return {
        ...links,
        compaction: { at, summary: readName(record.summary), tokensBefore: readCount(record.tokensBefore) },
      };
    case "message":
      return { ...links, message: { ...toMessage(objectOf(record.message), leaveOut), at } };
    case "branch_summary":
    case "custom_message":
      return { ...links, message: { ...toMessage(record, leaveOut), at } };
    default:
      return links;
  }
}

const toSteps = (branch: readonly Node[]): NeutralStep[] =>
  branch.flatMap(({ message, compaction }) => message ?? (compaction ? { compaction } : []));

function open(leaveOut: LeaveOut): LogReader {
  const nodes: Node[] = [];
  let session: Session | undefined;
  let title: string | undefined;
  return {
    add(record) {
      // A fork names its source in `parentSession`, but it is a session of its own.
      if (record.type === "session") session ??= { id: readName(record.id), folder: readName(record.cwd) };
      else nodes.push(toNode(record, leaveOut));
      if (record.type === "session_info") title = readName(record.name);
    },
    finish() {
      const tree = new LogTree(nodes);
      const live = tree.branchTo(nodes.length - 1);
      leaveOut(ABANDONED, tree.countOtherMessages(live));
      function* listAbandoned() {
        for (const branch of tree.listOtherBranches(live)) yield toSteps(branch);
      }
      return { session: { ...session, title }, ...writeConversation(toSteps(live), listAbandoned, leaveOut) };
    },
  };
}

export const pi: LogKind = {
  agent: "pi",
  recognises: (record) =>
    (record.type === "session" && "cwd" in record) || (record.type === "message" && isObject(record.message)),
  open,
};
