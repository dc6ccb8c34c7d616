import { createHash } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { LRUCache } from "lru-cache";
import { objectOf, toJsonText } from "../../core/json.js";
import type { ModelCall } from "../../formats/endpoints/endpoint.js";

/** Long enough for a session, and short enough that a model which is loaded again with a larger window soon gets it. */
const LIFETIME_MS = 60 * 60 * 1000;

const MAX_ENTRIES = 10_000;

/** What is known of one model's limit, for one kind of caller. */
export interface LearnedBudget {
  get(): Promise<number | undefined>;
  set(budget: number): void;
}

export interface Caller {
  readonly upstream: string;
  readonly path: string;
  readonly credentials: readonly string[];
  readonly headers: IncomingHttpHeaders;
}

/** A beta can change the window. Vertex and Bedrock take Anthropic's in the body. */
function listBetas({ request }: ModelCall, headers: IncomingHttpHeaders): string[] {
  const inHeaders = Object.entries(headers).flatMap(([name, value]) => (name.includes("beta") ? (value ?? []) : []));
  const inBody = [request.anthropic_beta, objectOf(request.additionalModelRequestFields).anthropic_beta].flat();
  const betas = [...inHeaders, ...inBody].flatMap((one) => (typeof one === "string" ? one.split(",") : []));
  return [...new Set(betas.map((beta) => beta.trim()))].sort();
}

/** The budgets that overflows have taught a process, for requests with no thread. Its workers ask the main thread. */
export interface LearnedBudgets {
  getBudget(key: string): Promise<number | undefined>;
  setBudget(key: string, budget: number): void;
}

export function createLearnedBudgets(): LearnedBudgets {
  const entries = new LRUCache<string, { budget: number; expiresAt: number }>({ max: MAX_ENTRIES });
  return {
    async getBudget(key) {
      const entry = entries.get(key);
      return entry && Date.now() < entry.expiresAt ? entry.budget : undefined;
    },
    setBudget: (key, budget) => void entries.set(key, { budget, expiresAt: Date.now() + LIFETIME_MS }),
  };
}

/**
 * `model` is `undefined` if a call names none, as with Azure's deployments. The path is then used instead. Credentials
 * are kept only as a hash.
 */
export function findLearnedBudget(
  budgets: LearnedBudgets,
  call: ModelCall,
  model: string | undefined,
  { upstream, path, credentials, headers }: Caller,
): LearnedBudget {
  const scope = [upstream, model ?? path, call.window, credentials, listBetas(call, headers)];
  const key = createHash("sha256").update(toJsonText(scope)).digest("base64");
  return { get: () => budgets.getBudget(key), set: (budget) => budgets.setBudget(key, budget) };
}
