import { existsSync } from "node:fs";
import { mkdir, open, readdir, readFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { expandHome } from "../core/home.js";
import { objectOf } from "../core/json.js";
import type { Workspace, WorkspaceEdit } from "./workspace.js";

/** A file that is not there holds nothing to erase. */
function ignoreMissing(error: unknown): undefined {
  if (objectOf(error).code !== "ENOENT") throw error;
}

/** Writing in place needs no lock and no temporary copy, and keeps the file's mode and whatever is appended meanwhile. */
async function applyEdits(path: string, edits: readonly WorkspaceEdit[]): Promise<void> {
  const file = await open(path, "r+");
  try {
    // Each edit is one write, so a kill leaves an occurrence either erased or whole, for the next run to find.
    for (const { offset, text } of edits) {
      const { bytesWritten } = await file.write(text, offset);
      if (bytesWritten < text.length) throw new Error("the disk took only part of the change");
    }
    await file.sync();
  } finally {
    await file.close();
  }
}

/** The absolute path of a workspace that is given as a folder. */
export const resolveFolder = (folder: string): string => resolve(expandHome(folder));

/** A folder, which is made on the first write. Only its owner can read what is made in it. */
export function folderWorkspace(folder: string): Workspace {
  const root = resolveFolder(folder);
  return {
    async append(path, text) {
      await mkdir(dirname(join(root, path)), { recursive: true, mode: 0o700 });
      const file = await open(join(root, path), "a", 0o600);
      try {
        // One write to a file that is open for appending is never mixed with another's. `appendFile` would split a long one.
        const bytes = Buffer.from(text);
        const { bytesWritten } = await file.write(bytes);
        if (bytesWritten < bytes.length) throw new Error("the disk took only part of the entry");
        await file.sync();
      } finally {
        await file.close();
      }
    },
    async overwrite(subfolder, findEdits) {
      const names = (await readdir(join(root, subfolder)).catch(ignoreMissing)) ?? [];
      for (const path of names.filter((name) => name.endsWith(".md")).map((name) => join(root, subfolder, name))) {
        const content = await readFile(path).catch(ignoreMissing);
        const edits = content ? findEdits(content) : [];
        if (edits.length > 0) await applyEdits(path, edits);
      }
    },
  };
}

/** `undefined` if this process cannot see the folder. */
export const findFolderWorkspace = (folder: string): Workspace | undefined =>
  existsSync(folder) ? folderWorkspace(folder) : undefined;
