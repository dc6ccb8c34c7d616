import { isObject, type JsonObject, listOf, objectOf, scalarText, stringOf, toJsonText } from "../core/json.js";
import { type Content, type Message, type Part, textPart } from "../core/message.js";
import { quoted } from "../core/text.js";
import { measure } from "../core/values.js";
import { EMPTY_ENVELOPE } from "../formats/codec.js";
import { CODECS } from "../formats/codecs.js";
import { vendorOf } from "../formats/model-names.js";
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
  readonly message?: JsonObject;
  readonly time: number;
}

function contentOf(block: unknown, leaveOut: LeaveOut): Content[] {
  const { type, text, data, mimeType } = objectOf(block);
  if (typeof block === "string" || type === "text") return [textPart(stringOf(block) ?? stringOf(text) ?? "")];
  if (type === "image") return [{ type: "media", kind: "image", data: stringOf(data), mediaType: stringOf(mimeType) }];
  leaveOut(type === "thinking" ? "thinking block that cannot be sent again" : "block of an unknown type");
  return [];
}

function replyParts({ api, content }: JsonObject, keepsThinking: boolean, leaveOut: LeaveOut): Part[] {
  return listOf(content).flatMap((block): Part[] => {
    const { type, id, name, arguments: input, thinking, thinkingSignature: signature, redacted } = objectOf(block);
    if (type === "toolCall") {
      measure(input, `The input of the call ${quoted(scalarText(id))}`);
      return [{ type: "call", id: scalarText(id), name: scalarText(name), arguments: toJsonText(input ?? {}) }];
    }
    if (type !== "thinking" || !signature || !keepsThinking || api !== "anthropic-messages")
      return contentOf(block, leaveOut);
    return [
      {
        type: "reasoning",
        text: "",
        raw: redacted ? { type: "redacted_thinking", data: signature } : { type, thinking, signature },
      },
    ];
  });
}

function toMessage(entry: JsonObject, keepsThinking: boolean, leaveOut: LeaveOut): Omit<Message, "seq"> {
  const content = () => listOf(entry.content).flatMap((block) => contentOf(block, leaveOut));
  switch (scalarText(entry.role).toLowerCase()) {
    case "assistant":
      return { role: "assistant", parts: replyParts(entry, keepsThinking, leaveOut) };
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

function open(leaveOut: LeaveOut): LogReader {
  const nodes: Node[] = [];
  const messageIn = (record: JsonObject): JsonObject | undefined => {
    if (record.type === "compaction") leaveOut(COMPACTION);
    if (record.type === "branch_summary") return { role: "user", content: record.summary };
    if (record.type === "custom_message") return { role: "user", content: record.content };
    return record.type === "message" ? objectOf(record.message) : undefined;
  };
  return {
    add(record) {
      const parentId = record.parentId === null ? null : stringOf(record.parentId);
      if (record.type !== "session")
        nodes.push({ id: stringOf(record.id), parentId, message: messageIn(record), time: toMilliseconds(record) });
    },
    finish() {
      const branch = branchTo(nodes, nodes.length - 1);
      leaveOut(ABANDONED, nodes.filter((node) => node.message && !branch.has(node)).length);
      const live = nodes.flatMap((node) =>
        node.message && branch.has(node) ? [{ entry: node.message, time: node.time }] : [],
      );
      // pi's format is its own, so the log is written in the one that its last model speaks.
      const model = stringOf(live.findLast(({ entry }) => entry.model)?.entry.model);
      const codec = CODECS[vendorOf(model) === "anthropic" ? "anthropic" : "openai-chat"];
      const written = live.flatMap(({ entry, time }, at) => {
        const message = toMessage(entry, codec.format === "anthropic", leaveOut);
        if (message.parts.length === 0) leaveOut("message with nothing to send");
        return message.parts.length === 0 ? [] : codec.write({ ...message, seq: at + 1 }).map((raw) => ({ raw, time }));
      });
      const body = { ...codec.build({ ...EMPTY_ENVELOPE, model }), messages: written.map(({ raw }) => raw) };
      return { format: codec.format, body, times: written.map(({ time }) => time) };
    },
  };
}

export const pi: LogKind = {
  name: "pi",
  recognises: (record) =>
    (record.type === "session" && "cwd" in record) || (record.type === "message" && isObject(record.message)),
  open,
};
