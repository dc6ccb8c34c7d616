import { ThreadfoldError } from "../core/errors.js";
import { objectOf } from "../core/json.js";
import { badAddress, type Opener } from "./address.js";
import { loadDatabase } from "./databases.js";
import { openMemoryStore } from "./memory-store.js";
import type { OpenOptions, Store } from "./store.js";
import { type StoreName, withDeadline, wrapStore } from "./wrap-store.js";

const METHODS = [
  "readHead",
  "readRecords",
  "write",
  "list",
  "delete",
  "deleteExpired",
  "readValue",
  "writeValue",
  "listValues",
  "close",
] as const satisfies readonly (keyof Store)[];

async function findOpener(address: string): Promise<Opener> {
  const [, scheme = ""] = /^([a-z]+):/i.exec(address) ?? [];
  switch (scheme.toLowerCase()) {
    case "memory":
      throw badAddress("has something after memory:");
    case "sqlite":
      return loadDatabase("sqlite", address);
    case "redis":
    case "rediss":
      return loadDatabase("redis", address);
    case "postgres":
    case "postgresql":
      return loadDatabase("postgres", address);
    default:
      throw badAddress("does not begin with a known scheme");
  }
}

async function openWithin(name: StoreName, open: () => Promise<Store>): Promise<Store> {
  const opening = open();
  try {
    return await withDeadline(name, () => opening);
  } catch (error) {
    // If the store opens after the deadline, close it, so that it does not keep the process alive.
    opening.then((store) => store.close()).catch(() => {});
    throw error;
  }
}

/** Opens the store at an address, or takes one of the user's own. */
export async function openStore(
  source: string | Store,
  { create = true, warn = () => {} }: Partial<Omit<OpenOptions, "shown">> = {},
): Promise<Store> {
  if (typeof source !== "string") {
    const missing = METHODS.find((method) => typeof objectOf(source)[method] !== "function");
    if (missing)
      throw new ThreadfoldError(
        "invalid_config",
        `The store has no method ${missing}. Pass an address such as "sqlite:chat.db", or an object with every method of Store.`,
      );
    return wrapStore(source, { shown: "passed to openMemory", secrets: [] });
  }
  // It needs no deadline, and a Cloudflare Worker may set no timer while it loads.
  if (source.trim().toLowerCase() === "memory:") return wrapStore(openMemoryStore(), { shown: "memory:", secrets: [] });
  const [name, open] = await findOpener(source.trim());
  const opening = { shown: name.shown, create, warn };
  return wrapStore(await openWithin(name, () => open(opening)), name);
}
