import { resolve } from "node:path";
import { expandHome } from "../core/home.js";
import { quoteForShell } from "./quote-for-shell.js";

const SECRET_PARAMETER = /pass|key|secret|token/i;

function withoutSecrets(url: URL): string {
  if (url.password !== "") url.password = "PASSWORD";
  for (const key of [...url.searchParams.keys()]) if (SECRET_PARAMETER.test(key)) url.searchParams.set(key, "PASSWORD");
  return url.href;
}

/** Whether the store lives in this process's memory, where no other process can open it. */
export const isMemoryStore = (address: string): boolean => /^\s*memory:/i.test(address);

/** Makes a SQLite path absolute, so that the address works from any folder. Other addresses are returned unchanged. */
export const toAbsoluteAddress = (address: string): string =>
  address.trim().replace(/^sqlite:(?:\/\/)?(.*)/is, (_, path) => `sqlite:${resolve(expandHome(path))}`);

/** How another process would name the store, for the page to show. Any password is replaced by the word PASSWORD. */
export function describeStore(given: string | undefined): { address?: string; flag: string; isShared: boolean } {
  if (given === undefined) return { flag: "", isShared: true };
  if (isMemoryStore(given)) return { flag: "", isShared: false };
  const absolute = toAbsoluteAddress(given);
  const address = absolute.startsWith("sqlite:") ? absolute : withoutSecrets(new URL(absolute));
  return { address, flag: ` --store ${quoteForShell(address)}`, isShared: true };
}
