// Prometheus metrics. Each label's values are a fixed set of our own words or a status, so none can hold a user's text.
import { LRUCache } from "lru-cache";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Report } from "../request/report.js";

/** From a small request to the first sight of a very long history. */
const FIT_SECONDS = [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30];

const MAX_CONVERSATIONS = 20_000;

interface CountedCall {
  readonly report: Pick<Report, "format" | "tokensBefore" | "tokensAfter" | "compactions">;
  /** Present if the call was stored. */
  readonly thread?: unknown;
  /** Identifies the conversation of a call that was not stored. Present once that conversation has been cut. */
  readonly opening?: string;
}

interface Load {
  readonly queue: { readonly requests: number; readonly bytes: number };
  readonly workers: { readonly size: number };
}

export class Metrics {
  readonly #registry = new Registry();
  readonly #requests = this.#counter(
    "requests",
    "Requests answered, by who answered and the status.",
    "route",
    "status",
  );
  readonly #errors = this.#counter("errors", "The server's own errors, by their code.", "code");
  readonly #calls = this.#counter("fitted_calls", "Fitted model calls that the upstream took.", "format", "stored");
  readonly #unfitted = this.#counter("unfitted_calls", "Model calls that were forwarded unfitted.", "reason");
  readonly #received = this.#counter("tokens_received", "Tokens in fitted calls as their clients sent them.");
  readonly #saved = this.#counter("tokens_saved", "Tokens that fitting took out of those calls.");
  readonly #compactions = this.#counter("compactions", "Times that a conversation was cut anew.");
  readonly #fitSeconds = new Histogram({
    name: "threadfold_fit_seconds",
    help: "From the end of a request's body until it is fitted, with any wait for a worker.",
    labelNames: ["size"],
    buckets: FIT_SECONDS,
    registers: [this.#registry],
  });
  /**
   * The compactions counted so far for each conversation with no thread. Conversations that start alike share an entry.
   */
  readonly #mostCompactions = new LRUCache<string, number>({ max: MAX_CONVERSATIONS });

  constructor() {
    this.#gauge("process_resident_memory_bytes", "Resident memory, with the workers'.", process.memoryUsage.rss);
  }

  get contentType(): string {
    return this.#registry.contentType;
  }

  read(): Promise<string> {
    return this.#registry.metrics();
  }

  follow({ queue, workers }: Load): void {
    this.#gauge("threadfold_queue_requests", "Large requests that are waiting or being fitted.", () => queue.requests);
    this.#gauge("threadfold_queue_bytes", "Bytes of large requests that have yet to be fitted.", () => queue.bytes);
    this.#gauge("threadfold_workers", "Worker threads that are running.", () => workers.size);
  }

  countRequest(route: "proxy" | "page", status: number): void {
    this.#requests.inc({ route, status });
  }

  countError(code: string): void {
    this.#errors.inc({ code });
  }

  countUnfitted(reason: string): void {
    this.#unfitted.inc({ reason });
  }

  countCompaction(): void {
    this.#compactions.inc();
  }

  countCall({ report, thread, opening }: CountedCall): void {
    const { format, tokensBefore, tokensAfter, compactions } = report;
    this.#calls.inc({ format, stored: String(thread !== undefined) });
    this.#received.inc(tokensBefore);
    this.#saved.inc(Math.max(0, tokensBefore - tokensAfter));
    // A thread's compactions are counted from its events. Without a thread, the report has only a running total.
    if (opening === undefined) return;
    const counted = this.#mostCompactions.get(opening) ?? 0;
    this.#compactions.inc(Math.max(0, compactions - counted));
    this.#mostCompactions.set(opening, Math.max(compactions, counted));
  }

  timeFit(size: "small" | "large", seconds: number): void {
    this.#fitSeconds.observe({ size }, seconds);
  }

  #counter<Label extends string>(name: string, help: string, ...labelNames: Label[]): Counter<Label> {
    return new Counter({ name: `threadfold_${name}_total`, help, labelNames, registers: [this.#registry] });
  }

  #gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({ name, help, registers: [this.#registry], collect: () => gauge.set(read()) });
  }
}
