import { loadPeer } from "../../core/load-peer.js";
import { checkPeers } from "../check-peers.js";

checkPeers("langchain");
await loadPeer("threadfold/langchain", "langchain", () => import("langchain"));
await loadPeer("threadfold/langchain", "@langchain/core", () => import("@langchain/core/tools"));
export const { contextMiddleware } = await import("./index.js");
