import { mkdir, open } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";

/** Where the daily log goes. */
export interface Workspace {
  /** Adds `text` to the end of the file at `path`, such as `daily/2026-01-31.md`, in one piece. It throws if it cannot. */
  append(path: string, text: string): Promise<unknown> | unknown;
}

/** A folder, which is made on the first write. */
export function folderWorkspace(folder: string): Workspace {
  const root = resolve(folder);
  return {
    async append(path, text) {
      await mkdir(dirname(join(root, path)), { recursive: true });
      const file = await open(join(root, path), "a");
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
  };
}
