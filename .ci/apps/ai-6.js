import { tryAiSdk } from "../support/try-ai-sdk.js";

export default (app) => tryAiSdk(app, 6, [7]);
