// This runs inside pi, as an extension. It wraps `fetch` to send model calls to the gateway. It leaves each model's
// base URL alone, because pi uses that URL to detect a provider's quirks.
import { SESSION_HEADER, SIDE_CALL_HEADER } from "../../server/proxy/agent-headers.js";
import { UPSTREAM_HEADER } from "../headers.js";
import type { RecallServer } from "./agent.js";

export interface PiRun {
  readonly url: string;
  readonly servers: Readonly<Record<string, RecallServer>>;
}

interface PiContext {
  readonly sessionManager: { getSessionId(): string };
  readonly model?: { readonly api: string; compat?: object };
}

/** What is used of pi's `ExtensionAPI`. */
interface Pi {
  on(event: "context", handler: () => void): void;
  on(
    event: "before_provider_headers",
    handler: (event: { readonly headers: Record<string, string | null> }, context: PiContext) => void,
  ): void;
  registerMcpServer?(name: string, config: RecallServer & { exposure: "direct" }): void;
}

/** pi loads its extensions again for each session and on /reload. */
const IS_REDIRECTED = Symbol.for("threadfold.redirected");

function redirectFetch(gatewayUrl: string): void {
  const { fetch } = globalThis;
  globalThis.fetch = (input, init) => {
    const request = input instanceof Request ? input : undefined;
    const headers = new Headers(init?.headers ?? request?.headers);
    if (!headers.has(SESSION_HEADER)) return fetch(input, init);
    const { origin, pathname, search } = new URL(request?.url ?? String(input));
    headers.set(UPSTREAM_HEADER, origin);
    const url = gatewayUrl + pathname + search;
    return fetch(request ? new Request(url, request) : url, { ...init, headers });
  };
}

/** A model's WebSocket would go round the gateway. When it cannot be opened, pi uses HTTP. */
function refuseModelSockets(): void {
  const WebSocket: unknown = Reflect.get(globalThis, "WebSocket");
  if (typeof WebSocket !== "function") return;
  const refusing = new Proxy(WebSocket, {
    construct(target, args, newTarget) {
      if (new Headers(args[1]?.headers).has(SESSION_HEADER)) throw new Error("threadfold fits only calls over HTTP.");
      return Reflect.construct(target, args, newTarget);
    },
  });
  Reflect.set(globalThis, "WebSocket", refusing);
}

/** On Anthropic's own servers pi sends only what is new, and such a request cannot be fitted. */
function sendWholeHistories({ model }: PiContext): void {
  if (model?.api === "anthropic-messages") model.compat = { ...model.compat, supportsMessageThreads: false };
}

export default function connectToThreadfold(pi: Pi): void {
  const { url, servers }: PiRun = JSON.parse(process.env.THREADFOLD_PI_RUN ?? "");
  if (!Reflect.has(globalThis, IS_REDIRECTED)) {
    Reflect.set(globalThis, IS_REDIRECTED, true);
    redirectFetch(url);
    refuseModelSockets();
  }
  // Only the conversation's own calls follow a `context` event. Summaries and the cache's warming do not.
  let isTurn = false;
  pi.on("context", () => {
    isTurn = true;
  });
  pi.on("before_provider_headers", ({ headers }, context) => {
    sendWholeHistories(context);
    headers[SESSION_HEADER] = context.sessionManager.getSessionId();
    if (!isTurn) headers[SIDE_CALL_HEADER] = "1";
    isTurn = false;
  });
  for (const [name, server] of Object.entries(servers)) pi.registerMcpServer?.(name, { ...server, exposure: "direct" });
}
