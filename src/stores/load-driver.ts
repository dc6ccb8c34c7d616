import { messageOf, ThreadfoldError } from "../core/errors.js";

/** Drivers are optional, so each is loaded only by the store that needs it. */
export async function loadDriver<T>(name: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    const [reason] = messageOf(cause).split("\n");
    const message = `This store needs the package ${name}, which did not load (${reason}). Run: npm install ${name}`;
    throw new ThreadfoldError("invalid_config", message, { cause });
  }
}
