export type { Call, CallRequest } from "./call.js";
export type { CallMessage } from "./messages.js";
export { type CallOptions, DEFAULT_SYSTEM_PROMPT, startCall } from "./start-call.js";
