import { groupBy } from "../../core/group-by.js";
import { type JsonObject, objectOf, scalarText, stringOf } from "../../core/json.js";
import { sum } from "../../core/sum.js";
import { anthropic } from "../../formats/anthropic/index.js";
import { asBlocks } from "../../formats/anthropic/write.js";
import { EMPTY_ENVELOPE } from "../../formats/codec.js";
import { findBranch, type Line, readBranch } from "./claude-code-branch.js";
import { listMessages } from "./history.js";
import {
  ABANDONED,
  type Conversation,
  type LeaveOut,
  type LogKind,
  type LogReader,
  OF_SUBAGENT,
  readCount,
  readName,
  readTime,
  type Session,
} from "./log-reader.js";
import { LogTree } from "./log-tree.js";

const UUID = "[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}";
/** A resumed or forked session copies lines that have another's id. Claude Code itself goes by the path. */
const SESSION_IN_PATH = new RegExp(`(?:^|[\\\\/])(${UUID})(?:\\.jsonl(?:\\.\\w+)?$|[\\\\/]subagents[\\\\/])`);
const AGENT_IN_PATH = /(?:^|[\\/])agent-([\w-]+)\.jsonl(?:\.\w+)?$/;

function messageIn(record: JsonObject, leaveOut: LeaveOut): Line["message"] {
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

const textIn = (content: unknown): string =>
  asBlocks(content)
    .map((block) => stringOf(objectOf(block).text) ?? "")
    .join("\n");

function toLine(id: string, record: JsonObject, leaveOut: LeaveOut): Line {
  const [at, message] = [readTime(record.timestamp), messageIn(record, leaveOut)];
  const { trigger, preTokens, postTokens } = objectOf(record.compactMetadata);
  return {
    id,
    parentId: stringOf(record.parentUuid) ?? stringOf(record.logicalParentUuid) ?? null,
    at,
    message,
    isInjected: record.isMeta === true || record.type === "attachment",
    summary: record.isCompactSummary === true ? textIn(message?.content) : undefined,
    boundary:
      record.subtype === "compact_boundary"
        ? {
            at,
            trigger: trigger === "auto" || trigger === "manual" ? trigger : undefined,
            tokensBefore: readCount(preTokens),
            tokensAfter: readCount(postTokens),
          }
        : undefined,
  };
}

function toConversation(lines: readonly Line[], session: Session, leaveOut?: LeaveOut): Conversation {
  const tree = new LogTree(lines);
  const branch = findBranch(
    tree,
    lines.findLastIndex(({ message, boundary }) => message ?? boundary),
  );
  leaveOut?.(ABANDONED, tree.countOtherMessages(branch));
  const model = branch.findLast(({ message }) => message?.model)?.message?.model;
  const live = readBranch(branch);
  return {
    session,
    format: "anthropic",
    body: { ...anthropic.build({ ...EMPTY_ENVELOPE, model }), messages: listMessages(live) },
    live,
    *listAbandoned() {
      for (const other of tree.listOtherBranches(branch, (leaf) => findBranch(tree, leaf))) yield readBranch(other);
    },
  };
}

const countMessages = (lines: readonly Line[]): number => lines.filter(({ message }) => message).length;

function open(leaveOut: LeaveOut, path = ""): LogReader {
  /** Each line, with the name of its subagent. The session's own have none. */
  const lines = new Map<string, Line & { readonly agent?: string }>();
  const agentInPath = AGENT_IN_PATH.exec(path)?.[1];
  let lastAgent: string | undefined;
  let sessionId: string | undefined;
  let folder: string | undefined;
  let title: string | undefined;

  /** Before subagents had ids and files, each was a chain of its own in the session's file. */
  function findAgent({ id, parentId }: Line, record: JsonObject): string | undefined {
    if (record.isSidechain !== true) return undefined;
    const inherited = parentId ? (lines.get(parentId)?.agent ?? (lines.has(parentId) ? id : lastAgent)) : undefined;
    lastAgent = readName(record.agentId) ?? agentInPath ?? inherited ?? id;
    return lastAgent;
  }
  return {
    add(record) {
      title = readName(record.customTitle) ?? title ?? readName(record.aiTitle);
      const id = stringOf(record.uuid);
      if (id === undefined) return;
      sessionId = readName(record.sessionId) ?? sessionId;
      // It changes whenever the agent runs `cd`.
      folder ??= readName(record.cwd);
      // A resumed session can write its earlier lines again.
      if (lines.has(id)) return;
      const line = toLine(id, record, leaveOut);
      lines.set(id, { ...line, agent: findAgent(line, record) });
    },
    finish() {
      const id = SESSION_IN_PATH.exec(path)?.[1] ?? sessionId;
      const describe = (agent: string | undefined): Session =>
        agent === undefined ? { id, folder, title } : { id: id && `${id}/${agent}`, parent: id, folder };
      const groups = [...groupBy([...lines.values()], ({ agent }) => agent)].filter(([, own]) => countMessages(own));
      const main = groups.find(([agent]) => agent === undefined) ?? groups[0];
      const others = groups.filter((group) => group !== main);
      leaveOut(
        OF_SUBAGENT,
        sum(others, ([, own]) => countMessages(own)),
      );
      return {
        ...toConversation(main?.[1] ?? [], describe(main?.[0]), leaveOut),
        subagents: others.map(([agent, own]) => toConversation(own, id ? describe(agent) : { id: agent })),
      };
    },
  };
}

export const claudeCode: LogKind = {
  agent: "Claude Code",
  recognises: (record) => "parentUuid" in record && "uuid" in record,
  open,
};
