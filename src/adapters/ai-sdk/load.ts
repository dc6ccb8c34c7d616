import { loadPeer } from "../../core/load-peer.js";

await loadPeer("threadfold/ai-sdk", "ai", () => import("ai"));
export const { chatStore, contextMiddleware } = await import("./index.js");
