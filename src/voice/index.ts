export type { Call, CallRecallTool, CallRequest, InterruptOptions } from "./call.js";
export type { CallMessage, CallReply, CallToolCall } from "./messages.js";
export { type CallOptions, DEFAULT_SYSTEM_PROMPT, startCall } from "./start-call.js";
