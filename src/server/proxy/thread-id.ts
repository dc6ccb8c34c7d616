import { createHash } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { unescape as percentDecode } from "node:querystring";
import { ThreadfoldError } from "../../core/errors.js";
import { proxyProject } from "../../log/index.js";
import { isToken, type Token } from "../token.js";
import { isSideCall, readAgentIds } from "./agent-headers.js";
import { findCredentials } from "./credentials.js";

const THREAD_HEADER = "x-threadfold-thread";

/** 128 bits of the hash, in hexadecimal. The project's name has the first 32. */
const SCOPE_CHARS = 32;

/** The one user whom a proxy was started for. They are known by a secret, so their credentials may change. */
export interface Owner {
  /** Their base URL is under `/threads/SECRET/`. */
  readonly secret: Token;
  readonly project: string;
  /** The name of the thread for requests that name none. */
  readonly thread: string;
}

/** Ids are as they are stored. */
export interface ThreadAddress {
  readonly id: string;
  readonly project: string;
  /** The thread of the session, if this is a subagent's. */
  readonly parent?: string;
  /** The thread was chosen by an agent's session headers. */
  readonly isFromAgent: boolean;
  /** The agent says that the call is no turn of this conversation. */
  readonly isSideCall?: boolean;
}

export interface Addressed {
  /** The request's path, without any `/threads/ID` prefix. */
  readonly path: string;
  readonly thread?: ThreadAddress;
}

const hashScope = (values: readonly string[]): string =>
  createHash("sha256").update(JSON.stringify(values)).digest("hex").slice(0, SCOPE_CHARS);

function readGivenId(...texts: (string | string[] | undefined)[]): string | undefined {
  const [id, other] = new Set(texts.flatMap((text) => text ?? []).map((text) => percentDecode(text)));
  if (id !== "" && other === undefined) return id;
  throw new ThreadfoldError(
    "invalid_input",
    `The thread's id is empty, or the request has two different ids. Give one id, in the ${THREAD_HEADER} header or in the path as /threads/ID/.`,
  );
}

function nameThread(start: readonly string[], agentIds: readonly string[], scope: string, project: string) {
  const toId = (ids: readonly string[]): string => `${[...start, ...ids].join("/")}@${scope}`;
  const parent = agentIds.length > 1 ? toId(agentIds.slice(0, 1)) : undefined;
  return { id: toId(agentIds), project, parent, isFromAgent: agentIds.length > 0 };
}

function findOwnersThread({ project, thread }: Owner, headers: IncomingHttpHeaders): ThreadAddress {
  const given = readGivenId(headers[THREAD_HEADER]);
  const agentIds = given === undefined ? readAgentIds(headers) : [];
  return nameThread(agentIds.length > 0 ? [] : [given ?? thread], agentIds, hashScope(["project", project]), project);
}

/** A conversation is never guessed from its content, because two users may begin alike. */
export function resolveAddress(
  { pathname, searchParams }: URL,
  headers: IncomingHttpHeaders,
  owner?: Owner,
): Addressed {
  const [, inPath, path = pathname] = /^\/threads\/([^/]*)(\/.*)$/.exec(pathname) ?? [];
  const at = (thread: ThreadAddress) => ({ path, thread: { ...thread, isSideCall: isSideCall(headers) } });
  if (owner && isToken(inPath, owner.secret)) return at(findOwnersThread(owner, headers));
  const id = readGivenId(inPath, headers[THREAD_HEADER]);
  if (id === undefined) return { path };
  // The header is set per request, so it names the exact thread. A base URL is shared by all of an agent's sessions.
  const agentIds = headers[THREAD_HEADER] === undefined ? readAgentIds(headers) : [];
  const scope = hashScope(findCredentials(headers, searchParams));
  return at(nameThread([id], agentIds, scope, proxyProject(scope)));
}
