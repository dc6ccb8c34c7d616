import { messageOf, ThreadfoldError } from "./errors.js";

export function missingPeer(user: string, name: string, cause: unknown): ThreadfoldError {
  const [reason] = messageOf(cause).split("\n");
  const message = `${user} needs the package ${name}, which did not load (${reason}). Run: npm install ${name}`;
  return new ThreadfoldError("invalid_config", message, { cause });
}

/** Loads an optional peer dependency. `user` names the feature that needs it, for the error message. */
export async function loadPeer<T>(user: string, name: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    throw missingPeer(user, name, cause);
  }
}
