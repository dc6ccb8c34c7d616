import * as z from "zod";
import { anything, must, options } from "../core/options.js";
import { renderMessage } from "../formats/render.js";
import type { Branch } from "../log/index.js";

/** One message of a discussion. */
export interface Turn {
  /** `"user"` is the model that asks, and `"assistant"` the one that is consulted. */
  readonly role: "user" | "assistant";
  /** The new text only. Never store the rendered history here, or it doubles with each turn. */
  readonly content: string;
  /** The tool that the turn came through, which need not be the one that started the discussion. Defaults to none. */
  readonly tool?: string;
  /** The paths of the files that the turn refers to. Defaults to none. */
  readonly files?: readonly string[];
  /** A question for the other model. Defaults to none. */
  readonly followUp?: string;
}

/** A turn as `getDiscussion` returns it. */
export interface StoredTurn extends Turn {
  /** When the turn was added. */
  readonly at: Date;
}

export const label = z.string(must("a name of 1 to 200 characters")).min(1).max(200);

const TURN_METADATA = {
  tool: label.nullish(),
  files: z.array(z.string(must("a path")), must("an array of paths")).nullish(),
  followUp: z.string(must("a string")).nullish(),
};

/** `at` is accepted so that a stored turn can be added to another discussion. The turn gets a new time. */
export const TURN = options({
  role: z.enum(["user", "assistant"], must('"user" or "assistant"')),
  content: z.string(must("a string")),
  ...TURN_METADATA,
  at: anything,
});

const STORED_METADATA = z.object(TURN_METADATA).catch({});

/** What a turn holds beside its message, without the fields that are not set. */
export function readTurnMetadata(given: unknown): Pick<Turn, "tool" | "files" | "followUp"> {
  const { tool, files, followUp } = STORED_METADATA.parse(given);
  return { ...(tool && { tool }), ...(files && { files }), ...(followUp && { followUp }) };
}

export const followUpLine = (followUp: string): string => `Follow-up question: ${followUp}`;

/** A follow-up question is a second part, so that search and recall have it. */
export function toMessage({ role, content, followUp }: Turn): object {
  if (!followUp) return { role, content };
  return { role, content: [content, followUpLine(followUp)].map((text) => ({ type: "text", text })) };
}

export async function readTurns(branch: Branch): Promise<StoredTurn[]> {
  return (await branch.records()).map((record) => {
    const message = branch.toMessage(record);
    const role = message.role === "assistant" ? "assistant" : "user";
    const notes = readTurnMetadata(record.metadata);
    const content = renderMessage(notes.followUp ? { ...message, parts: message.parts.slice(0, 1) } : message);
    return { role, content, ...notes, at: new Date(record.at) };
  });
}
