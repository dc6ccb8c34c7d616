import { loadPeer } from "../../core/load-peer.js";
import { checkPeers } from "../check-peers.js";

checkPeers("ai-sdk");
await loadPeer("threadfold/ai-sdk", "ai", () => import("ai"));
export const { chatStore, contextMiddleware } = await import("./index.js");
