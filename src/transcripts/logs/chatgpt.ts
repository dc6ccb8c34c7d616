// One conversation of ChatGPT's data export. OpenAI publishes no schema, so any content with text in it is read.
import { isObject, type JsonObject, listOf, objectOf, scalarText, stringOf } from "../../core/json.js";
import { type Content, textPart } from "../../core/message.js";
import {
  ABANDONED,
  type Conversation,
  type ExportKind,
  type LeaveOut,
  readName,
  readTime,
  THINKING,
} from "./log-reader.js";
import { LogTree, type TreeNode } from "./log-tree.js";
import { callPart, type NeutralMessage, writeConversation } from "./neutral-log.js";

interface NodeMessage {
  readonly role: string;
  readonly text: string;
  /** The tool that it is sent to, or comes from. */
  readonly tool?: string;
  readonly model?: string;
}

interface Node extends TreeNode {
  readonly at: number | undefined;
  readonly message?: NodeMessage;
}

/** The fields in which one content type or another has its words. */
const TEXT_FIELDS = [
  "title",
  "url",
  "text",
  "result",
  "content",
  "user_profile",
  "user_instructions",
  "model_set_context",
];

/** The export has media as separate files, if at all, so a message only shows that there was some. */
function readPart(part: unknown, leaveOut: LeaveOut): string {
  const { content_type: type, text } = objectOf(part);
  const words = stringOf(part) ?? stringOf(text);
  if (words !== undefined || !isObject(part)) return words ?? "";
  leaveOut("image or recording");
  return type === "image_asset_pointer" ? "[image]" : "";
}

function readNodeMessage(message: JsonObject, leaveOut: LeaveOut): NodeMessage | undefined {
  const [author, content, metadata] = [objectOf(message.author), objectOf(message.content), objectOf(message.metadata)];
  if (content.content_type === "thoughts") leaveOut(THINKING);
  if (content.content_type === "thoughts" || content.content_type === "reasoning_recap") return undefined;
  const text = [
    ...listOf(content.parts).map((part) => readPart(part, leaveOut)),
    ...TEXT_FIELDS.map((field) => stringOf(content[field])),
    ...listOf(metadata.attachments).map((file) => `[file: ${readName(objectOf(file).name) ?? "unnamed"}]`),
  ]
    .filter(readName)
    .join("\n");
  const isInstructions = content.content_type === "user_editable_context";
  const role = isInstructions ? "system" : scalarText(author.role).toLowerCase();
  if (text === "" && role !== "tool") return undefined;
  const recipient = role === "assistant" && message.recipient !== "all" ? readName(message.recipient) : undefined;
  const tool = role === "tool" ? (readName(author.name) ?? "tool") : recipient;
  // The API takes fewer names than ChatGPT has, such as `dalle.text2im`.
  return { role, text, tool: tool?.replace(/[^\w-]/g, "_").slice(0, 64), model: readName(metadata.model_slug) };
}

/** A tool may answer one call in several messages, speak without a call, or never answer. */
function toSteps(branch: readonly Node[], defaultModel: string | undefined): NeutralMessage[] {
  const steps: NeutralMessage[] = [];
  let output: Content[] | undefined;
  function addCall(name: string, input: JsonObject, step: Pick<NeutralMessage, "at" | "model">): Content[] {
    const [id, content]: [string, Content[]] = [`call_${steps.length}`, []];
    steps.push({ ...step, role: "assistant", parts: [callPart(id, name, input)] });
    steps.push({ at: step.at, role: "tool", parts: [{ type: "result", id, content, isError: false }] });
    return content;
  }
  for (const { message, at } of branch) {
    if (!message || message.text === "") continue;
    const { role, text, tool, model = defaultModel } = message;
    if (tool && role === "tool") {
      output ??= addCall(tool, {}, { at });
      output.push(textPart(text));
    } else if (tool) output = addCall(tool, { input: text }, { at, model });
    else {
      output = undefined;
      const parts = [textPart(text)];
      steps.push(
        role === "assistant" ? { role, parts, at, model } : { role: role === "system" ? role : "user", parts, at },
      );
    }
  }
  return steps;
}

/** By time, because the order of the keys means nothing. */
function readNodes(mapping: JsonObject, leaveOut: LeaveOut): Node[] {
  const nodes = Object.entries(mapping).map(([id, node]) => {
    const { parent, message } = objectOf(node);
    const at = readTime(objectOf(message).create_time);
    return { id, parentId: stringOf(parent) ?? null, at, message: readNodeMessage(objectOf(message), leaveOut) };
  });
  // A node with no time goes just before the first one that follows from it.
  const tree = new LogTree(nodes);
  const sorted = new Set<Node>();
  for (const node of nodes.toSorted((a, b) => (a.at ?? Number.MAX_VALUE) - (b.at ?? Number.MAX_VALUE))) {
    const chain = new Set([node]);
    for (const one of chain) {
      const parent = tree.parentOf(one);
      if (parent && !sorted.has(parent)) chain.add(parent);
    }
    for (const one of [...chain].reverse()) sorted.add(one);
  }
  return [...sorted];
}

function read(record: JsonObject, leaveOut: LeaveOut): Conversation {
  const tree = new LogTree(readNodes(objectOf(record.mapping), leaveOut));
  const parents = new Set<unknown>(tree.nodes.map(({ parentId }) => parentId));
  const leaf = tree.indexOf(stringOf(record.current_node)) ?? tree.nodes.findLastIndex(({ id }) => !parents.has(id));
  const live = tree.branchTo(leaf);
  leaveOut(ABANDONED, tree.countOtherMessages(live));
  const model = record.default_model_slug === "auto" ? undefined : readName(record.default_model_slug);
  function* listAbandoned() {
    for (const branch of tree.listOtherBranches(live)) yield toSteps(branch, model);
  }
  return {
    session: {
      id: readName(record.conversation_id) ?? readName(record.id),
      title: readName(record.title),
      updatedAt: readTime(record.update_time),
    },
    ...writeConversation(toSteps(live, model), listAbandoned, leaveOut),
  };
}

export const chatGpt: ExportKind = {
  agent: "ChatGPT",
  recognises: (record) =>
    isObject(record.mapping) &&
    ["current_node", "conversation_id", "title", "create_time"].some((key) => key in record),
  read,
};
