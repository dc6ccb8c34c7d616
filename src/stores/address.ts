import { ThreadfoldError } from "../core/errors.js";
import type { OpenOptions, Store } from "./store.js";
import type { StoreName } from "./wrap-store.js";

/** A parsed address: the store's name for error messages, and a function that opens it. */
export type Opener = readonly [name: StoreName, open: (opening: OpenOptions) => Promise<Store>];

/** The message never includes the address, because a password cannot be masked in an address that does not parse. */
export const badAddress = (fault: string): ThreadfoldError =>
  new ThreadfoldError(
    "invalid_config",
    `The store's address ${fault}. Use memory:, sqlite:PATH, redis://HOST, rediss://HOST or postgres://HOST/DATABASE.`,
  );
