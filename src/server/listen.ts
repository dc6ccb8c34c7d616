import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { isIPv6 } from "node:net";
import { promisify } from "node:util";
import { messageOf, ThreadfoldError } from "../core/errors.js";
import { systemFault } from "../core/system-fault.js";

const LOOPBACK = "127.0.0.1";

/** Container platforms kill a process half a minute after they ask it to stop. */
const DRAIN_MS = 25_000;

/** Longer than a load balancer's usual 60 seconds, so that we never close a connection just as it sends a request. */
const KEEP_ALIVE_MS = 75_000;

export interface Listening {
  /** Default: loopback. */
  readonly host?: string;
  readonly port: number;
  readonly stopped: Promise<unknown>;
  onListening(origin: string): void;
}

/** Serves until `stopped` resolves, and then finishes the requests that it has begun. `handle` must not throw. */
export async function listen(
  handle: (request: IncomingMessage, response: ServerResponse) => Promise<void>,
  { host = LOOPBACK, port, stopped, onListening }: Listening,
): Promise<void> {
  const running = new Set<Promise<void>>();
  let unanswered = 0;
  // Node does not count a connection that has sent nothing as idle.
  const hangUpIfDone = () => (unanswered === 0 ? server.closeAllConnections() : server.closeIdleConnections());
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    unanswered++;
    response.once("close", () => {
      unanswered--;
      if (!server.listening) hangUpIfDone();
    });
    const work = handle(request, response).finally(() => running.delete(work));
    running.add(work);
  });
  try {
    await once(server.listen(port, host), "listening");
  } catch (cause) {
    const fault = systemFault(cause) ?? messageOf(cause);
    const remedy = host === LOOPBACK ? "Choose another with --port." : "Choose another with --port, or check --host.";
    const message = `The port ${port} cannot be used on ${host} (${fault}). ${remedy}`;
    throw new ThreadfoldError("invalid_config", message, { cause });
  }
  const address = server.address();
  onListening(`http://${isIPv6(host) ? `[${host}]` : host}:${typeof address === "object" ? address?.port : port}`);
  await stopped;
  const giveUp = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  const closed = promisify(server.close).call(server);
  hangUpIfDone();
  await closed;
  clearTimeout(giveUp);
  await Promise.all(running);
}
