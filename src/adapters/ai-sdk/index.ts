export { type ChatStore, chatStore } from "./chat-store.js";
export { type ContextMiddleware, type ContextMiddlewareOptions, contextMiddleware } from "./middleware.js";
