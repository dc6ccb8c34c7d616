import { type JsonObject, listOf, objectOf, stringOf, stringsIn } from "../core/json.js";
import type { CallPart } from "../core/message.js";
import { oneLine } from "../core/text.js";
import { innerCalls, readArguments } from "./inner-calls.js";
import { findFilesRead, isFileArgument, SHELL_READ } from "./shell-reads.js";

export const TOOL_KINDS = ["read", "write", "command", "search", "lookup"] as const;

/**
 * What a tool does. This decides how long its outputs are kept, and how the digest describes its calls.
 *
 * - `"read"` reads a file.
 * - `"write"` changes a file.
 * - `"command"` runs a shell command.
 * - `"search"` searches or lists files.
 * - `"lookup"` fetches a record. It is the default for a tool that fits no other kind.
 */
export type ToolKind = (typeof TOOL_KINDS)[number];

/** A change to one file. */
export interface Write {
  readonly path?: string;
  readonly written: string;
  readonly replaced: string;
  /** Whether it replaces the whole file, which makes every earlier read of the file out of date. */
  readonly isWhole: boolean;
}

/** What a call does, as far as its name and arguments show. */
export interface Activity {
  readonly kind: ToolKind;
  /** The file that it reads or changes. */
  readonly path?: string;
  /** The files that it reads besides `path`. */
  readonly otherReads?: readonly string[];
  readonly command?: string;
  readonly writes: readonly Write[];
  /** Its other string arguments. */
  readonly notes: readonly string[];
}

const PATH_KEY = /^((absolute|notebook|relative|target)_?)?(file|path|file_?path|file_?name)$/i;
const COMMAND_KEY = /^(command|cmd|script)$/i;
const WHOLE_KEY = /^(contents?|file_?text)$/i;
const WRITTEN_KEY = /^(new_?(string|str|text|source|content)|replace(ment)?|insert_?text|code_?edit)$/i;
const REPLACED_KEY = /^(old_?(string|str|text|content)|search)$/i;
const SEARCH_KEY = /^(pattern|query|regex|glob)$/i;
const FILES_KEY = /^(paths|files|file_?paths|include)$/i;
const FILE_SEARCH_KEY = /^(pattern|dir_?path)$/i;

/** Tools with these names send, publish or enter a path, and don't read it. */
const NOT_READING = /send|upload|publish|request|artifact|worktree/i;

/** The most writes recorded for one call. The digest could not quote more. */
const MAX_WRITES = 200;

const PATCH_START = /^(\*\*\* Begin Patch|diff --git |--- \S+\n\+\+\+ )/m;
const PATCH_FILE = /^(?:\*\*\* (Add|Update|Delete) File: |\+\+\+ (?:b\/)?)(.+)/;
const PATCH_MOVE = "*** Move to: ";
/** The lookahead rules out a long line at once. Without it, the pattern would try each `<<` in the line. */
const HERE_DOCUMENT = /\b(?:cat|tee)\b(?=[^\n]{0,700}\n)([^\n]{0,300}<<-? ?['"]?(\w+)\b['"]?[^\n]{0,300})\n/;
const SHELL_SEARCH = /^(?:rg|grep|ag|find|fd|ls|tree|wc|which|pwd|Select-String|Get-ChildItem|git (?:grep|ls-files))\b/;

/** A command without any shell wrapper, `cd` or environment variables in front of it. */
export function bareCommand(command: string): string {
  return command
    .trim()
    .replace(/^(\S*\/)?(ba|z)?sh -l?c ['"]?/, "")
    .replace(/^cd \S+ (&&|;) /, "")
    .replace(/^(env )?([A-Z_]{1,60}=\S* ){1,20}/, "");
}

function readPatch(patch: string): Write[] {
  const files: { path?: string; isWhole: boolean; written: string[]; replaced: string[] }[] = [];
  for (const line of patch.split("\n")) {
    const start = PATCH_FILE.exec(line);
    const file = files.at(-1);
    if (start)
      files.push({
        path: start[2]?.trim(),
        isWhole: start[1] === "Add" || start[1] === "Delete",
        written: [],
        replaced: [],
      });
    else if (file && line.startsWith(PATCH_MOVE)) {
      files.splice(-1, 0, { path: file.path, isWhole: true, written: [], replaced: [] });
      file.path = line.slice(PATCH_MOVE.length).trim();
    } else if (line.startsWith("@@")) file?.written.push("");
    else if (line.startsWith("+") || line.startsWith(" ")) file?.written.push(line.slice(1));
    else if (line.startsWith("-") && !line.startsWith("--- ")) file?.replaced.push(line.slice(1));
  }
  return files.map((file) => ({ ...file, written: file.written.join("\n"), replaced: file.replaced.join("\n") }));
}

export function shellActivity(command: string): Activity {
  const here = HERE_DOCUMENT.exec(command);
  const target = here && /(>>?|tee(?: -a)?) ?['"]?([\w@~./-]+)/.exec(here[0]);
  if (here && target) {
    const [written = ""] = command.slice(here.index + here[0].length).split(`\n${here[2]}`);
    const write = { path: target[2], written, replaced: "", isWhole: target[1] === ">" };
    return { kind: "write", path: write.path, command, writes: [write], notes: [] };
  }
  const bare = bareCommand(command);
  const words = bare.split(/[|;&\n]/, 1)[0]?.split(" ") ?? [];
  const files = findFilesRead(bare);
  const path = SHELL_READ.test(bare)
    ? (words.map((word) => word.replace(/['"]/g, "")).findLast(isFileArgument) ?? files[0])
    : undefined;
  const kind = path ? "read" : SHELL_SEARCH.test(bare) ? "search" : "command";
  return { kind, path, otherReads: files.filter((file) => file !== path), command, writes: [], notes: [] };
}

const valueAt = (input: JsonObject, key: RegExp): unknown =>
  Object.entries(input).find(([name]) => key.test(name))?.[1];

function writesIn(input: JsonObject, path: string | undefined): Write[] {
  return [input, ...listOf(input.edits).map(objectOf)].flatMap((change) => {
    const whole = path === undefined ? undefined : stringOf(valueAt(change, WHOLE_KEY));
    const written = whole ?? stringOf(valueAt(change, WRITTEN_KEY));
    const replaced = stringOf(valueAt(change, REPLACED_KEY)) ?? "";
    return written === undefined ? [] : [{ path, written, replaced, isWhole: whole !== undefined }];
  });
}

const OPERATIONS = new Map<unknown, string>([
  ["create_file", "Add"],
  ["update_file", "Update"],
  ["delete_file", "Delete"],
]);

/**
 * Rebuilds a patch from a call of OpenAI's `apply_patch` tool, which changes one file and names it separately from the
 * diff.
 */
function patchIn({ operation }: JsonObject): string | undefined {
  const { type, path, diff } = objectOf(operation);
  const verb = OPERATIONS.get(type);
  return verb && typeof path === "string" ? `*** ${verb} File: ${oneLine(path)}\n${stringOf(diff) ?? ""}` : undefined;
}

function commandIn(name: string, input: JsonObject): string {
  // Claude Code's workflow tool has a `script` too, but it is JavaScript and not a shell command.
  if (/^workflow$/i.test(name)) return "";
  const { commands, command } = objectOf(input.action);
  return stringsIn(valueAt(input, COMMAND_KEY) ?? command).join(" ") || stringsIn(commands).join("\n");
}

/** A call with no single path may still read several files, or search the working folder. */
function guessWithoutPath(name: string, input: JsonObject, notes: readonly string[]): Activity {
  const named = /read\w*files/i.test(name) ? stringsIn(valueAt(input, FILES_KEY)) : [];
  const files = named.filter((file) => !/[*?{]|\/$/.test(file));
  if (named.length === 1 && files.length === 1) return { kind: "read", path: files[0], writes: [], notes: [] };
  if (named.length > 0) return { kind: "read", otherReads: files, writes: [], notes };
  const isSearch =
    valueAt(input, FILE_SEARCH_KEY) !== undefined && /grep|glob|^find$|list_?dir|search_file/i.test(name);
  return { kind: isSearch ? "search" : "lookup", writes: [], notes };
}

function guessActivity(name: string, input: JsonObject): Activity {
  const strings = stringsIn(input);
  const patch = patchIn(input) ?? strings.find((text) => PATCH_START.test(text));
  const path = stringOf(valueAt(input, PATH_KEY));
  const writes = (patch ? readPatch(patch) : writesIn(input, path)).slice(0, MAX_WRITES);
  if (writes.length > 0) return { kind: "write", path: writes[0]?.path, writes, notes: [] };
  const command = commandIn(name, input);
  // An editor tool has both a path and a "command", which is a verb such as "view".
  if (command && (path === undefined || command.includes(" "))) return shellActivity(command);
  const notes = strings.filter((text) => text !== path);
  if (NOT_READING.test(name)) return { kind: "lookup", writes, notes: strings };
  if (path === undefined) return guessWithoutPath(name, input, strings);
  if (valueAt(input, SEARCH_KEY) !== undefined || /^ls$|list|find/i.test(name))
    return { kind: "search", writes, notes };
  return {
    kind: /create|write|edit_|delete|remove|move/i.test(name) && command !== "view" ? "write" : "read",
    path,
    writes,
    notes,
  };
}

/** A script that makes several calls gets the first of these kinds that any of them has. */
const LEADING_KINDS: readonly ToolKind[] = ["command", "write", "lookup", "read", "search"];

/** What several calls do together. */
export function joinActivities(all: readonly Activity[]): Activity {
  const [first, second] = all;
  if (first && !second) return first;
  const kind = LEADING_KINDS.find((one) => all.some((activity) => activity.kind === one)) ?? "lookup";
  const commands = all.flatMap((one) => (one.kind === kind ? (one.command ?? []) : []));
  return {
    kind,
    otherReads: all.flatMap(({ kind, path, otherReads = [] }) =>
      kind === "read" && path ? [path, ...otherReads] : otherReads,
    ),
    // Two scripts that share their commands may still differ in their other reads.
    command: kind === "command" ? commands.map(bareCommand).join("\n") : undefined,
    writes: all.flatMap(({ writes }) => writes).slice(0, MAX_WRITES),
    notes: all.flatMap(({ notes }) => notes),
  };
}

/** Works out what a call does, mainly from its arguments, because every agent has its own names for tools. */
export function classifyCall(call: CallPart, overrides: Readonly<Record<string, ToolKind>>): Activity {
  const inner = innerCalls(call).map((one) =>
    withOverride(one, guessActivity(one.name, readArguments(one)), overrides),
  );
  return withOverride(
    call,
    inner.length > 0 ? joinActivities(inner) : guessActivity(call.name, readArguments(call)),
    overrides,
  );
}

function withOverride(call: CallPart, activity: Activity, overrides: Readonly<Record<string, ToolKind>>): Activity {
  const kind = Object.hasOwn(overrides, call.name) ? overrides[call.name] : undefined;
  if (kind === undefined || kind === activity.kind) return activity;
  const isAboutFile = kind === "read" || kind === "write";
  const path = activity.path ?? activity.notes.find((text) => text.length < 300 && !/\s/.test(text));
  return {
    ...activity,
    kind,
    otherReads: kind === "read" ? activity.otherReads : undefined,
    path: isAboutFile ? path : undefined,
    writes: kind === "write" ? activity.writes : [],
  };
}

/** The shell command with which a reply ends, for agents that write it in a code block instead of calling a tool. */
export function commandInText(text: string): string | undefined {
  const start = text.lastIndexOf("```bash\n");
  const end = text.lastIndexOf("\n```");
  return start >= 0 && end > start && text.slice(end).trim() === "```"
    ? text.slice(start + "```bash\n".length, end)
    : undefined;
}

/** Whether two paths may name the same file. Agents mix absolute and relative paths. */
export function samePath(a: string, b: string): boolean {
  if (a.length < b.length) return samePath(b, a);
  return a.length === b.length ? a === b : a[a.length - b.length - 1] === "/" && a.endsWith(b);
}
