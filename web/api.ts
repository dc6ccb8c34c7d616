import { useEffect, useRef, useState } from "preact/hooks";
import type { PageRoutes } from "../src/server/page/api.js";
import { tokenHeaders } from "./token.js";

/** A value after its trip through JSON. */
type Sent<T> = T extends Date ? string : T extends object ? { readonly [K in keyof T]: Sent<T[K]> } : T;

type Route = keyof PageRoutes;
export type Answer<R extends Route> = Sent<Awaited<ReturnType<PageRoutes[R]>>>;
type Query = Readonly<Record<string, string | number | undefined>>;

/** Both fields are absent while the request is in progress. */
export interface Fetched<T> {
  readonly data?: T;
  readonly error?: string;
}

export function toQueryString(query: Query): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
  return String(new URLSearchParams(given));
}

async function fetchJson<T>(path: string, signal: AbortSignal): Promise<Fetched<T>> {
  try {
    // An address that holds the token as a password cannot be fetched, so this starts from the origin.
    const response = await fetch(location.origin + location.pathname + path, { signal, headers: tokenHeaders() });
    const body = await response.json();
    return response.ok ? { data: body } : { error: body.error.message };
  } catch {
    return { error: "The server did not answer. Check that threadfold is still running, and reload the page." };
  }
}

/**
 * Asks the server, and again whenever the query changes. With no query it waits. When only `version` changes, the old
 * answer stays until the new one has come.
 */
export function useAnswer<R extends Route>(route: R, query: Query | undefined, version?: unknown): Fetched<Answer<R>> {
  const path = query && `_threadfold/api/${route}?${toQueryString(query)}`;
  const [last, setLast] = useState<Fetched<Answer<R>> & { readonly path?: string; readonly version?: unknown }>({});
  // A request in progress is never cancelled for a newer version. Otherwise a busy thread would never be shown.
  const isDue = last.path !== path || last.version !== version;
  useEffect(() => {
    if (!path || !isDue) return undefined;
    const controller = new AbortController();
    fetchJson<Answer<R>>(path, controller.signal).then(
      (fetched) => controller.signal.aborted || setLast({ ...fetched, path, version }),
    );
    return () => controller.abort();
  }, [path, isDue, last]);
  return last.path === path ? last : {};
}

const POLL_MS = 2000;

/** As `useAnswer`, and asks again every few seconds while the page can be seen. */
export function useFollowedAnswer<R extends Route>(route: R, query: Query): Fetched<Answer<R>> {
  const [tick, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setTick((count) => count + 1), POLL_MS);
    return () => clearInterval(timer);
  }, []);
  return useAnswer(route, query, tick);
}

/** The last answer that came. A pager stays with it while the next page loads, and so keeps the focus. */
export function useLatest<T>({ data }: Fetched<T>): T | undefined {
  const latest = useRef(data);
  latest.current = data ?? latest.current;
  return latest.current;
}
