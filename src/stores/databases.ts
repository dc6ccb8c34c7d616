import { unescape as percentDecode } from "node:querystring";
import { expandHome } from "../core/home.js";
import { badAddress, type Opener } from "./address.js";
import { loadPostgres, loadRedis } from "./drivers.js";
import type { StoreName } from "./wrap-store.js";

function serverName(address: string): StoreName {
  const url = URL.parse(address);
  // An unescaped "/", "?" or "#" in a password ends the host early, which leaves the "@" after it.
  if (!url || /@/.test(url.pathname + url.hash) || /^\?[^=]*@/.test(url.search))
    throw badAddress("is not a URL (percent-encode any password in it)");
  if (url.host === "" && !url.searchParams.has("host")) throw badAddress("names no host");
  const secrets = [url.password, percentDecode(url.password), url.searchParams.get("password") ?? ""].filter(Boolean);
  return { shown: `${url.protocol}//${url.host}${url.pathname}`, secrets, isRemote: true };
}

/** Also loads the driver, so that a slow import on a busy machine does not count against the server's deadline. */
export async function loadDatabase(kind: "sqlite" | "redis" | "postgres", address: string): Promise<Opener> {
  switch (kind) {
    case "sqlite": {
      const path = expandHome(address.replace(/^sqlite:(\/\/)?/i, ""));
      if (path === "") throw badAddress("names no file");
      const { openSqliteStore } = await import("./sqlite-store.js");
      return [{ shown: address, secrets: [] }, ({ create }) => openSqliteStore(path, create)];
    }
    case "redis": {
      const [name, { openRedisStore }] = [serverName(address), await import("./redis-store.js")];
      await loadRedis();
      return [name, (opening) => openRedisStore(address, opening)];
    }
    case "postgres": {
      const [name, { openPostgresStore }] = [serverName(address), await import("./postgres-store.js")];
      await loadPostgres();
      return [name, (opening) => openPostgresStore(address, opening)];
    }
  }
}
