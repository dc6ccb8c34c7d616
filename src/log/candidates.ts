import { isErrorLine, isWarningLine } from "../clip/lines.js";
import { ROLE_IMPORTANCE, scoreImportance } from "../compaction/importance.js";
import type { FullPolicy } from "../compaction/policy.js";
import { type Message, type Part, textOf } from "../core/message.js";
import { type Output, outputsIn } from "../tools/outputs.js";
import type { Branch } from "./branch.js";
import { lastReply } from "./last-reply.js";
import type { MessageRecord } from "./records.js";

/**
 * Without a request, an output has no age or room to be scored by. So we assume this room, and an age of half of it.
 */
const TYPICAL_ROOM = 32_000;
export const CHARS_PER_TOKEN = 4;

/** A message and its tool outputs, for filters and scores that need no request. */
export interface Candidate {
  readonly record: MessageRecord;
  readonly message: Message;
  readonly outputs: readonly Output[];
}

type Content = Pick<Candidate, "message" | "outputs">;

/** A file that was read, or code that a reply shows, may speak of errors without being one. */
function hasLine({ message, outputs }: Content, isMatch: (line: string) => boolean): boolean {
  const said =
    message.role === "assistant"
      ? textOf(message.parts)
          .split("```")
          .filter((_, at) => at % 2 === 0)
          .join("\n")
      : textOf(message.parts);
  const texts = [said, ...outputs.filter(({ activity }) => activity.kind !== "read").map(({ text }) => text)];
  return texts.some((text) => text.split("\n").some(isMatch));
}

export const hasErrors = (candidate: Content): boolean =>
  candidate.outputs.some(({ failed }) => failed) || hasLine(candidate, isErrorLine);

export const hasWarnings = (candidate: Content): boolean => hasLine(candidate, isWarningLine);

/** From 0 to 100. */
export function importance({ record, message, outputs }: Candidate, { pinned }: FullPolicy): number {
  if (record.pinned || pinned.includes(record.seq)) return 100;
  const score = (output: Output): number =>
    scoreImportance(output, {
      tokens: output.text.length / CHARS_PER_TOKEN,
      ageTokens: TYPICAL_ROOM / 2,
      room: TYPICAL_ROOM,
    });
  const least = message.role === "tool" && outputs.length > 0 ? 0 : ROLE_IMPORTANCE[message.role];
  return outputs.reduce((most, output) => Math.max(most, score(output)), least);
}

/** The outputs of a page by their results. Their calls may stand just before it. */
async function findOutputs(
  branch: Branch,
  page: readonly MessageRecord[],
  policy: FullPolicy,
): Promise<Map<Part, Output>> {
  const messages = page.map((record) => branch.toMessage(record)).sort((a, b) => a.seq - b.seq);
  const [first] = messages;
  const lead = first && first.role !== "system" ? (await lastReply(branch.messagesBack(first.seq - 1))).messages : [];
  return new Map(outputsIn([...lead, ...messages], policy).map((output) => [output.result, output]));
}

/** `page` holds messages of `branch`, in either order. Without `policy`, no output is looked for. */
export async function readCandidates(
  branch: Branch,
  page: readonly MessageRecord[],
  policy: FullPolicy | undefined,
): Promise<Candidate[]> {
  const outputs = policy && (await findOutputs(branch, page, policy));
  return page.map((record) => {
    const message = branch.toMessage(record);
    return { record, message, outputs: message.parts.flatMap((part) => outputs?.get(part) ?? []) };
  });
}
