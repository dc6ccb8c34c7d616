import { once } from "node:events";
import { getRequestListener } from "@hono/node-server";
import {
  createMcpHandler,
  hostHeaderValidationResponse,
  localhostAllowedHostnames,
  localhostAllowedOrigins,
  type McpServer,
  originValidationResponse,
} from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { ThreadfoldError } from "../core/errors.js";
import { type Listening, listen } from "../server/listen.js";
import { hasToken, linkWithToken, type Token } from "../server/token.js";

const PATH = "/mcp";

/** Serves until the client closes stdin, or `stopped` resolves. It throws if the transport gives up first. */
export async function serveOverStdio(make: () => McpServer, stopped: Promise<unknown>): Promise<void> {
  let lastError: Error | undefined;
  const transport = new StdioServerTransport();
  const connection = serveStdio(make, {
    transport,
    onerror(error) {
      lastError = error;
    },
  });
  const closed = new Promise<void>((resolve) => {
    const { onclose } = transport;
    transport.onclose = () => {
      onclose?.();
      resolve();
    };
  });
  const isStopped = await Promise.race([
    closed.then(() => false),
    stopped.then(() => true),
    once(process.stdin, "end").then(() => true),
  ]);
  await connection.close();
  if (isStopped || process.stdin.readableEnded || !lastError) return;
  process.stdin.destroy();
  throw new ThreadfoldError("invalid_input", `The connection broke (${lastError.message}). Start the server again.`, {
    cause: lastError,
  });
}

function rejectInvalid(request: Request, token: Token): Response | undefined {
  const { pathname, searchParams } = new URL(request.url);
  if (pathname !== PATH) return new Response(`MCP is at ${PATH}.\n`, { status: 404 });
  if (!hasToken(Object.fromEntries(request.headers), searchParams, token)) {
    const remedy = token.isGenerated
      ? "Use the whole link that threadfold mcp printed when it started, or start it with a --token of your own."
      : "Send it in the Authorization header, as a bearer token.";
    const headers = { "www-authenticate": 'Bearer realm="threadfold"' };
    return new Response(`This server needs its token. ${remedy}\n`, { status: 401, headers });
  }
  const isPlain = (request.headers.get("content-encoding") ?? "identity") === "identity";
  return isPlain ? undefined : new Response("The body is compressed. Send it uncompressed.\n", { status: 415 });
}

interface HttpOptions extends Pick<Listening, "port" | "stopped"> {
  readonly token: Token;
  onListening(link: string): void;
}

/** Serves streamable HTTP on loopback until `stopped` resolves, and then finishes the requests that it has begun. */
export async function serveOverHttp(
  make: () => McpServer,
  { port, token, stopped, onListening }: HttpOptions,
): Promise<void> {
  const handler = createMcpHandler(make);
  // Without these checks, any web page could reach the port through a name of its own.
  const answer = (request: Request) =>
    hostHeaderValidationResponse(request, localhostAllowedHostnames()) ??
    originValidationResponse(request, localhostAllowedOrigins()) ??
    rejectInvalid(request, token) ??
    handler.fetch(request);
  const handle = getRequestListener(answer, { overrideGlobalObjects: false });
  await listen(handle, { port, stopped, onListening: (origin) => onListening(linkWithToken(origin + PATH, token)) });
  await handler.close();
}
