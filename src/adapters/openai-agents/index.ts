export { type FittedModel, fitModel } from "./fit-model.js";
export { threadSession } from "./thread-session.js";
