import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { builtFile } from "../built-file.js";
import { toHttpFault } from "../faults.js";
import { type PageSource, pageRoutes } from "./api.js";

/** Every other path is the upstream's. */
const PREFIX = "/_threadfold";

export const isPagePath = (path: string): boolean => path === "/" || path.startsWith(`${PREFIX}/`);

/** The page's own HTML, script and style, which hold nothing of any thread. */
export const isPageFile = (path: string): boolean => path === "/" || path.startsWith(`${PREFIX}/assets/`);

const BUILT = builtFile("web");

/** Even if a message's text did become markup, it could run nothing and load nothing. */
const POLICY = {
  defaultSrc: ["'none'"],
  scriptSrc: ["'self'"],
  styleSrc: ["'self'"],
  connectSrc: ["'self'"],
  imgSrc: ["data:"],
  baseUri: ["'none'"],
  formAction: ["'none'"],
  frameAncestors: ["'none'"],
};

export interface PageOptions extends PageSource {
  /** Is told of each fault that is not a client's. It is never given a header, a query or a body. */
  warn(message: string): void;
}

/** The page and its data. It answers only `GET`, and writes nothing. */
export function pageApp({ warn, ...source }: PageOptions): Hono {
  const app = new Hono();
  app.use(secureHeaders({ contentSecurityPolicy: POLICY, strictTransportSecurity: false }), (context, next) => {
    context.header("cache-control", "no-store");
    return next();
  });
  app.get("/", serveStatic({ root: BUILT }));
  app.get(`${PREFIX}/assets/*`, serveStatic({ root: BUILT }));
  for (const [name, answer] of Object.entries(pageRoutes(source)))
    app.get(`${PREFIX}/api/${name}`, async (context) => context.json<object>(await answer(context.req.query())));
  app.onError((error) => {
    const { status, code, message } = toHttpFault(error);
    if (status >= 500) warn(message);
    return Response.json({ error: { code, message } }, { status });
  });
  return app;
}
