import { head } from "../core/text.js";

/** The files in which coding agents look for a project's rules. */
const FILE = String.raw`(?:(?:AGENTS?|CLAUDE|GEMINI|QWEN|CRUSH|WARP|CONVENTIONS|RULES|GUIDELINES|SKILL|[\w-]{0,30}instructions)(?:\.\w{1,10})?\.md|[\w-]{1,40}\.mdc|\.\w{0,12}rules|\.goosehints|rules/[\w-]{1,40}\.md)\b`;

/** `# AGENTS.md instructions for /app`, `Contents of /app/CLAUDE.md` or `--- Context from: GEMINI.md ---`. */
const HEADING = new RegExp(
  String.raw`^(?:(?:#{1,3}|-{3}|={3}) [^\n]{0,200}?|(?:contents? of|(?:project |repository )?(?:instructions|rules|context)(?: from| in| for)?:?) [^\n]{0,200}?|\S{0,200}?)${FILE}(?=[:/]|\n| [(-]| (?:instructions|rules|contents?)\b| ={3})[^\n]{0,200}`,
  "i",
);
const FILE_IN_TAG = new RegExp(FILE, "i");

const OPENING_TAG = /^<([a-z][\w-]{2,40})(?: [^>\n]{0,300})?>\s{0,20}/i;
const RULES_TAG = /instructions?$|rules$|guidelines$|conventions$|^(?:agents|claude)[_-]?md$|^skill$/i;

/** General-purpose tags for a harness's notes, which may contain rules. */
const NOTE_TAG = /^(?:system[_-]reminder|(?:project|session)[_-]context)$/i;

/**
 * A line that introduces the rules in such a note. It has no path or quotation mark, which would mean a quoted file.
 */
const PREFACE = /^[^\n"/\\]{0,100}\b(?:instructions|context|rules)\b/i;

/** How Gemini CLI names its rules file: after an introductory line, and with no tag. */
const CONTEXT_FROM = /^--- Context from: [^\n]{1,200} ---$/m;

/** Claude Code sends a skill in the user's role, after the call that asked for it. */
const SKILL_OPENING = /^Base directory for this skill: [^\n]{1,300}/;

/** A harness names a rules file within this many characters of the start. */
const OPENING_CHARS = 1200;

/**
 * If `text` is a rules file, returns a key that identifies it, so that a newer copy can replace it. Only the harness's
 * own framing at the very start counts, because text further in may be a file or a page that the harness is quoting.
 */
export function rulesFileKey(text: string): string | undefined {
  const opening = head(text, OPENING_CHARS).trimStart().replaceAll("\r", "");
  const [tag = "", name] = OPENING_TAG.exec(opening) ?? [];
  const body = opening.slice(tag.length);
  const heading = body.trimEnd().includes("\n") ? (HEADING.exec(body) ?? SKILL_OPENING.exec(body))?.[0] : undefined;
  if (name === undefined) return heading ?? (PREFACE.test(body) ? CONTEXT_FROM.exec(body)?.[0] : undefined);
  // Apps put all sorts of things in a generic tag, so two such blocks are the same file only if their first lines
  // match.
  const firstLine = /^instructions?$/i.test(name) || body.startsWith("<name>") ? head(body, 100).split("\n", 1)[0] : "";
  if (RULES_TAG.test(name) || FILE_IN_TAG.test(tag)) return `${tag.trim()} ${heading ?? firstLine}`;
  if (!NOTE_TAG.test(name)) return undefined;
  if (heading !== undefined || !PREFACE.test(body)) return heading;
  return body
    .split("\n")
    .map((line) => HEADING.exec(`${line}\n`)?.[0])
    .find((found) => found !== undefined);
}
