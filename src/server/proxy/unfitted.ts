// Says that a model call was forwarded unfitted, and why.
import { escaped, quoted } from "../../core/text.js";

export const UNFITTED_HEADER = "x-threadfold-unfitted";

/** The keys are the header's values. `subject` is a model, an encoding or a kind of route. */
const EXPLANATIONS = {
  sigv4: () => "its body is signed with SigV4, and so cannot be changed. Use a Bedrock API key to have it fitted.",
  "history-on-server": () =>
    "the provider holds all or part of its history. Have the client send the whole history to have it fitted.",
  "unknown-model": (model?: string) =>
    `${model === undefined ? "it names no model" : `the window of the model ${shown(model)} is not known`}. The proxy will learn a budget when the provider first rejects a request as too long. Give --budget or --window to set one now.`,
  "unknown-encoding": (encoding = "") =>
    `its encoding ${shown(encoding)} cannot be read. Use gzip, deflate, br, zstd or none.`,
  "unknown-body": (model?: string) =>
    `its body${model === undefined ? "" : ` for the model ${shown(model)}`} is not a conversation in a known format.`,
  "unsupported-route": (route = "") => `the proxy does not fit ${route}. docs/proxy.md lists the routes that it fits.`,
} as const;

export interface Unfitted {
  readonly reason: keyof typeof EXPLANATIONS;
  readonly subject?: string;
}

/** A client chooses the subjects, so it could otherwise fill the log and the memory. */
const MAX_NOTICES_PER_REASON = 50;

const shown = (text: string): string => escaped(quoted(text), /[^ -~]/g);

/** Returns a function that warns once of each reason and subject. */
export function createUnfittedNotifier(warn: (message: string) => void): (unfitted: Unfitted) => void {
  const told = new Map<Unfitted["reason"], Set<string>>();
  return ({ reason, subject }) => {
    const explanation = EXPLANATIONS[reason](subject);
    const said = told.get(reason) ?? new Set();
    if (said.has(explanation) || said.size === MAX_NOTICES_PER_REASON) return;
    told.set(reason, said.add(explanation));
    const last =
      said.size === MAX_NOTICES_PER_REASON ? ` From now on, only the ${UNFITTED_HEADER} header will report this.` : "";
    warn(`A model call was forwarded unfitted, because ${explanation}${last}`);
  };
}
