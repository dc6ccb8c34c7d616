import { samePath } from "../../tools/activity.js";
import { type Section, shortLine } from "../frame.js";
import type { Source } from "../sources.js";

export interface FileNote {
  readonly path: string;
  /** The handle of its latest change, or else of its latest read. */
  readonly handle: string;
  readonly isChanged: boolean;
}

const MAX_FILES = 200;
const PATH_CHARS = 300;

/** A shorter folder is not abbreviated, because naming it would cost more than it saves. */
const MIN_FOLDER_CHARS = 12;

/** Moves `source`'s file to the end of `files`, keeping the longest form of its path. */
export function noteFile(files: readonly FileNote[], { path, handle, kind }: Source): readonly FileNote[] {
  if (!path || kind === "echo") return files;
  const known = files.find((file) => samePath(file.path, path));
  const note = kind === "read" && known?.isChanged ? known : { handle, isChanged: kind !== "read" };
  const longest = known && known.path.length > path.length ? known.path : path;
  return [...files.filter((file) => file !== known), { ...note, path: longest }].slice(-MAX_FILES);
}

/** The absolute folder whose abbreviation saves the most characters. Empty if none saves any. */
function commonFolder(files: readonly FileNote[]): string {
  const counts = new Map<string, number>();
  for (const { path } of files.filter((file) => /^(\/|[A-Z]:\\)/.test(file.path)))
    for (const { index } of path.slice(0, PATH_CHARS).matchAll(/[/\\]/g))
      if (index >= MIN_FOLDER_CHARS) counts.set(path.slice(0, index), (counts.get(path.slice(0, index)) ?? 0) + 1);
  let best = { folder: "", saving: 0 };
  for (const [folder, count] of counts)
    if (folder.length * (count - 1) > best.saving) best = { folder, saving: folder.length * (count - 1) };
  return best.folder;
}

interface FileLine {
  readonly file: FileNote;
  readonly line: string;
  /** The folder that "…" abbreviates in the line. Empty if the path is written in full. */
  readonly folder: string;
}

/**
 * One line for each file, most recently used first. The latest are the likeliest to be used again, so their paths are
 * written in full.
 */
export function fileLines(files: readonly FileNote[], wholePaths: number, shown: ReadonlySet<string>): FileLine[] {
  const folders = [false, true].map((isChanged) => commonFolder(files.filter((file) => file.isChanged === isChanged)));
  const whole = new Set(files.filter(({ path }) => !shown.has(path)).slice(-wholePaths));
  return files.toReversed().map((file) => {
    const common = folders[Number(file.isChanged)] ?? "";
    const isInside = !whole.has(file) && file.path.startsWith(common) && /[/\\]/.test(file.path.charAt(common.length));
    const folder = isInside ? common : "";
    const path = folder === "" ? file.path : `…${file.path.slice(folder.length)}`;
    return { file, folder, line: `${file.handle} ${shortLine(path, PATH_CHARS)}` };
  });
}

export function filesSections(lines: readonly FileLine[]): Section[] {
  return [true, false].map((isChanged) => {
    const listed = lines.filter(({ file }) => file.isChanged === isChanged).reverse();
    const folder = listed.find((line) => line.folder !== "")?.folder;
    const title = `Files ${isChanged ? "changed" : "read"}${folder ? ` (… is ${shortLine(folder, PATH_CHARS)})` : ""}`;
    return { title, lines: listed.map(({ line }) => line) };
  });
}
