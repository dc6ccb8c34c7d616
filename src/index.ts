export type { Policy, ToolKind } from "./compaction/policy.js";
export { type ErrorCode, ThreadfoldError } from "./core/errors.js";
export { type ClipResult, clip } from "./fit/clip.js";
export { countTokens, type TokenCount } from "./fit/count-tokens.js";
export { type FitResult, fit } from "./fit/fit.js";
export type { ClipOptions, CountOptions, FitOptions } from "./fit/options.js";
export type { Change, Report } from "./fit/report.js";
export type { Format } from "./formats/codec.js";
