// A bundler fails on an import that it cannot find, even in code that it then drops, unless a `try` is right around it.
import { ThreadfoldError } from "../core/errors.js";
import { missingPeer } from "../core/load-peer.js";

async function importPostgres(): Promise<typeof import("pg")> {
  try {
    return await import("pg");
  } catch (cause) {
    throw missingPeer("This store", "pg", cause);
  }
}

async function importRedis(): Promise<typeof import("redis")> {
  try {
    return await import("redis");
  } catch (cause) {
    throw missingPeer("This store", "redis", cause);
  }
}

const tooOld = (name: string, version: string): ThreadfoldError =>
  new ThreadfoldError(
    "invalid_config",
    `This store needs version ${version} or later of the package ${name}, and an older one is installed. Run: npm install ${name}@latest`,
  );

// Neither package exports its version, so we look for an export that was added in the oldest version that works.

export async function loadPostgres(): Promise<typeof import("pg")> {
  const driver = await importPostgres();
  if (!("DatabaseError" in driver.default)) throw tooOld("pg", "8.6");
  return driver;
}

export async function loadRedis(): Promise<typeof import("redis")> {
  const driver = await importRedis();
  if (!("ClientOfflineError" in driver)) throw tooOld("redis", "4.5");
  return driver;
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
