import { readdir, realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { ThreadfoldError } from "../../core/errors.js";
import { AGENT_FOLDERS, type AgentFolders } from "./agent-folders.js";

export interface ListedFile {
  readonly path: string;
  readonly bytes: number;
  /** It was found in a folder and not named by the user, so it is not an error if it holds no conversation. */
  readonly isDiscovered: boolean;
  /** Why it, or the folder at its path, could not be listed. */
  readonly error?: unknown;
}

const LOG_NAME = /\.(?:jsonl?|ndjson)(?:\.zst|\.gz)?$|^opencode[\w.-]*\.db$/i;

/** What the agents and macOS keep beside logs. */
const SIDE_FILE = /^\._|\.meta\.json$|^(?:sessions-index|logs)\.json$/;
const SIDE_FOLDERS = ["node_modules", ".git", "__MACOSX", "tool-results", "tool-outputs"];

/** OpenAI's privacy portal puts the export in a zip inside its zip. */
const CHATGPT_PART = /^conversations(?:-\d+)?\.json$|^conversations_.*\.zip$/i;
const CHATGPT_SIDE_FILE =
  /^(?:user|user_settings|message_feedback|model_comparisons|shared_conversations|export_manifest|group_chats|shopping|sora)\.json$|^file[-_]/;

/** Of the names of the files in one folder, those that may hold conversations. */
export function chooseLogNames(names: readonly string[]): string[] {
  const isExport = names.some((name) => CHATGPT_PART.test(name));
  const isLog = (name: string) =>
    LOG_NAME.test(name) && !SIDE_FILE.test(name) && !(isExport && CHATGPT_SIDE_FILE.test(name));
  return names.filter((name) => CHATGPT_PART.test(name) || isLog(name)).sort();
}

/** A folder's own files come first, and among them sessions before subagents. Links to folders are not followed. */
async function* walk(folder: string): AsyncGenerator<Omit<ListedFile, "bytes">> {
  try {
    const entries = await readdir(folder, { withFileTypes: true });
    const names = entries.filter((entry) => entry.isFile() || entry.isSymbolicLink()).map(({ name }) => name);
    const isSubagent = (name: string) => Number(name.startsWith("agent-"));
    for (const name of chooseLogNames(names).sort((a, b) => isSubagent(a) - isSubagent(b)))
      yield { path: join(folder, name), isDiscovered: true };
    const folders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
    // opencode's messages and their parts are read with their sessions.
    const isStorage = ["session", "message", "part"].every((name) => folders.includes(name));
    for (const name of isStorage ? ["session"] : folders.sort())
      if (!SIDE_FOLDERS.includes(name)) yield* walk(join(folder, name));
  } catch (error) {
    yield { path: folder, isDiscovered: true, error };
  }
}

const tryStat = (path: string) => stat(path).catch(() => undefined);

async function* listAgentFiles({ title, variable, list, pattern }: AgentFolders) {
  const places = list(process.env);
  let count = 0;
  for (const place of places) {
    const stats = await tryStat(place);
    for await (const file of stats?.isDirectory() ? walk(place) : stats ? [{ path: place, isDiscovered: false }] : [])
      if ("error" in file || (pattern?.test(file.path.slice(place.length).replaceAll(sep, "/")) ?? true)) {
        count++;
        yield file;
      }
  }
  if (count === 0)
    throw new ThreadfoldError(
      "not_found",
      `There are no logs of ${title} in ${places.join(" or ")}. If it keeps them elsewhere, set ${variable}, or give their folder.`,
    );
}

async function* listFolder(folder: string) {
  let count = 0;
  for await (const file of walk(folder)) {
    count++;
    yield file;
  }
  if (count === 0)
    throw new ThreadfoldError(
      "not_found",
      "This folder has no .json or .jsonl files. Check the path, or name the files.",
    );
}

/** Whether `name` is a folder or an agent's name. A file wins over an agent's name, which wins over a folder. */
export async function isCollection(name: string): Promise<boolean> {
  const stats = name === "-" ? undefined : await tryStat(name);
  return stats ? stats.isDirectory() : AGENT_FOLDERS.has(name);
}

/** Lists each file once. A name is a file, a folder, an agent, or `-` for stdin. */
export async function listFiles(names: readonly string[]): Promise<ListedFile[]> {
  const files = new Map<string, ListedFile>();
  async function add(file: Omit<ListedFile, "bytes">): Promise<void> {
    const real = await realpath(file.path).catch(() => file.path);
    if (!files.has(real)) files.set(real, { ...file, bytes: (await tryStat(real))?.size ?? 0 });
  }
  for (const name of names) {
    const agent = AGENT_FOLDERS.get(name);
    try {
      if (!(await isCollection(name))) await add({ path: name, isDiscovered: false });
      else for await (const file of agent ? listAgentFiles(agent) : listFolder(name)) await add(file);
    } catch (error) {
      await add({ path: name, isDiscovered: false, error });
    }
  }
  return [...files.values()];
}
