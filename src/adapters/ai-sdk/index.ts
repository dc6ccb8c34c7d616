export {
  type ChatListOptions,
  type ChatPage,
  type ChatStore,
  type ChatStoreOptions,
  chatStore,
  type SaveOptions,
} from "./chat-store.js";
export { type ContextMiddleware, type ContextMiddlewareOptions, contextMiddleware } from "./middleware.js";
