import { messageOf, ThreadfoldError } from "./errors.js";

/** Drivers and frameworks are optional, so each is loaded only by the `user` that needs it. */
export async function loadPeer<T>(user: string, name: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    const [reason] = messageOf(cause).split("\n");
    const message = `${user} needs the package ${name}, which did not load (${reason}). Run: npm install ${name}`;
    throw new ThreadfoldError("invalid_config", message, { cause });
  }
}
