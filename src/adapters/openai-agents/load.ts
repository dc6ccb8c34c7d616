import { loadPeer } from "../../core/load-peer.js";

await loadPeer("threadfold/openai-agents", "@openai/agents", () => import("@openai/agents"));
export const { fitModel, threadSession } = await import("./index.js");
