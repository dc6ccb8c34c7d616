// A bundler fails on an import that it cannot find, even in code that it then drops, unless a `try` is right around it.
import { missingPeer } from "../core/load-peer.js";

export async function loadPostgres(): Promise<typeof import("pg")> {
  try {
    return await import("pg");
  } catch (cause) {
    throw missingPeer("This store", "pg", cause);
  }
}

export async function loadRedis(): Promise<typeof import("redis")> {
  try {
    return await import("redis");
  } catch (cause) {
    throw missingPeer("This store", "redis", cause);
  }
}

/** A native addon finds its binary from its own folder, so bundlers must leave it where it is. */
export async function loadSqliteAddon(): Promise<typeof import("@photostructure/sqlite")> {
  const name = "@photostructure/sqlite";
  try {
    return await import(/* webpackIgnore: true */ /* @vite-ignore */ name);
  } catch (cause) {
    throw missingPeer("This store", name, cause);
  }
}
