import { ThreadfoldError } from "../core/errors.js";
import type { StoreName } from "./guard.js";
import type { Opening, Store } from "./store.js";

/** What an address stands for. */
export type Opener = readonly [name: StoreName, open: (opening: Opening) => Promise<Store>];

/** It never repeats the address, because a password cannot be found in one that does not parse. */
export const badAddress = (fault: string): ThreadfoldError =>
  new ThreadfoldError(
    "invalid_config",
    `The store's address ${fault}. Use memory:, sqlite:PATH, redis://HOST, rediss://HOST or postgres://HOST/DATABASE.`,
  );
