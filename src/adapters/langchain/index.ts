export { type ContextMiddlewareOptions, contextMiddleware } from "./middleware.js";
