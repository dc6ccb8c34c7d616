export { type ChatStore, type ChatStoreOptions, chatStore } from "./chat-store.js";
export { type ContextMiddleware, type ContextMiddlewareOptions, contextMiddleware } from "./middleware.js";
