import { existsSync } from "node:fs";
import { homedir } from "node:os";

/**
 * Expands a leading `~`, which a shell does not do after `sqlite:` or `=`. If the path exists under a folder that is
 * literally named `~`, it is left alone, so that data stored there is still found.
 */
export const expandHome = (path: string): string => (existsSync(path) ? path : path.replace(/^~(?=$|[\\/])/, homedir));
