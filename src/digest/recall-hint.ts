import * as z from "zod";
import { quoteThreadId } from "../search/recall-tool-name.js";

/** The recall tool, as one request offers it to the model. Checkpoints store this. */
export const OFFERED_TOOL = z.object({
  /** The name by which the model calls it. */
  name: z.string(),
  /** Whether the tool serves several threads, so that a call must name one. */
  takesThread: z.boolean(),
  /** Whether the tool is called from a script, or must be loaded by a tool search first. */
  via: z.enum(["script", "search"]).optional(),
  /** Whether the tool is known only from a message after the prompt. That message may get folded. */
  isAnnounced: z.boolean().optional(),
});

export type OfferedTool = z.infer<typeof OFFERED_TOOL>;

const ADVICE = { script: " Do that in an exec script.", search: " If it is not loaded, search for that tool first." };

/**
 * The line of the digest that says how to call the recall tool. Every request rewrites it into the stored digest, so
 * changing these words would break cached prefixes.
 */
export function writeRecallHint(tool: OfferedTool | undefined, thread: string | undefined): string | undefined {
  if (!tool) return undefined;
  const advice = tool.via ? ADVICE[tool.via] : "";
  if (!tool.takesThread)
    return `Call ${tool.name} with a handle such as #12 to read an original, or with a query to search.${advice}`;
  // Without a thread, nothing was stored for the tool to find.
  if (thread === undefined) return undefined;
  return `Call ${tool.name} with thread ${quoteThreadId(thread)} and a handle such as #12 to read an original, or a query to search.${advice}`;
}

/** A hint goes straight after the digest's opening tag, where quoted text can never appear. */
const OPENING = /^([^\n]*\n)(?:Call [^\n]*\n)?/;

/** Replaces the hint in `digest`, if any, with `hint`. */
export const withRecallHint = (digest: string, hint: string | undefined): string =>
  digest.replace(OPENING, (_, tag: string) => (hint === undefined ? tag : `${tag}${hint}\n`));
