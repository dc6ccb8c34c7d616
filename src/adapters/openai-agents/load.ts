import { loadPeer } from "../../core/load-peer.js";
import { checkPeers } from "../check-peers.js";

checkPeers("openai-agents");
await loadPeer("threadfold/openai-agents", "@openai/agents", () => import("@openai/agents"));
export const { fitModel, threadSession } = await import("./index.js");
