// Where each request is fitted: a small one at once on the main thread, and any other on a worker.
import type { IncomingMessage } from "node:http";
import { availableParallelism } from "node:os";
import type { Memory } from "../../threads/index.js";
import { useStore } from "../../threads/internal.js";
import type { Metrics } from "../metrics.js";
import { decode } from "../proxy/encodings.js";
import type { Fitted, Fitter, Job, Unchanged } from "../proxy/fitter.js";
import { createLearnedBudgets } from "../proxy/learned-budgets.js";
import { LocalFitter } from "../proxy/local-fitter.js";
import { OpenCall } from "../proxy/open-call.js";
import { readBytes } from "../proxy/read-body.js";
import { findConversationKey } from "./conversation-key.js";
import { Placement } from "./placement.js";
import { Queue } from "./queue.js";
import type { ServerEvent } from "./server-event.js";
import { WorkerFitter, type WorkerOptions } from "./worker-fitter.js";

/** Up to this size, even a history that is all new takes only milliseconds. So it never waits for a worker. */
const SMALL_BYTES = 64 * 1024;

/** About how many times larger a history is once it has been decompressed. */
const COMPRESSION_RATIO = 5;

/**
 * At least two, because one is kept free of long fits. At most four, because each has its own caches and connections.
 */
const defaultWorkers = (): number => Math.min(Math.max(2, availableParallelism()), 4);

/** No other thread can connect to these. */
const IN_PROCESS_STORE = /^\s*(memory:|sqlite:(\/\/)?:memory:)\s*$/i;

interface FittersOptions extends Pick<WorkerOptions, "settings" | "summarizer"> {
  readonly memory: Memory;
  /** The address at which `memory` was opened. */
  readonly store: string;
  /** The most worker threads. Each starts when it is first needed. Default: one for each core, from 2 to 4. */
  readonly workers?: number;
  /** The most large requests that may be waiting or being fitted. Default: no limit. */
  readonly maxQueue?: number;
  /** The most bytes of their bodies. Default: no limit. */
  readonly maxQueueBytes?: number;
  readonly metrics?: Metrics;
  /** Called for compactions and failures on the workers, and when a worker dies. */
  onServerEvent(event: ServerEvent): void;
}

export interface Opened extends Pick<Job, "thread"> {
  readonly call: OpenCall;
  readonly first: Fitted | Unchanged;
}

/** A small body that cannot be decompressed is small too: the fitter will say what is wrong with it. */
async function isSmall(body: Buffer, encoding: string | undefined): Promise<boolean> {
  if (body.length > SMALL_BYTES) return false;
  return decode(body, encoding, SMALL_BYTES).then(
    ({ isWhole }) => isWhole,
    () => true,
  );
}

export class Fitters {
  readonly #options: FittersOptions;
  readonly #learned = createLearnedBudgets();
  readonly #local: Fitter;
  readonly #workers = new Map<number, WorkerFitter>();
  readonly #placement: Placement;
  readonly #queue: Queue;
  readonly #store: WorkerOptions["store"];

  private constructor(options: FittersOptions, store: WorkerOptions["store"]) {
    const { memory, settings, workers = defaultWorkers(), maxQueue = Infinity, maxQueueBytes = Infinity } = options;
    this.#options = options;
    this.#store = store;
    this.#local = new LocalFitter({ ...settings, findMemory: async () => memory, learned: this.#learned });
    this.#placement = new Placement(workers, (worker) => this.#workers.has(worker));
    this.#queue = new Queue({ maxRequests: maxQueue, maxBytes: maxQueueBytes });
    options.metrics?.follow({ queue: this.#queue, workers: this.#workers });
  }

  /** Close them before their memory. */
  static async start(options: FittersOptions): Promise<Fitters> {
    const { memory, store } = options;
    return new Fitters(options, IN_PROCESS_STORE.test(store) ? await useStore(memory, async (own) => own) : store);
  }

  /** Reads a request's body, and fits it. */
  async open(request: IncomingMessage, about: Omit<Job, "body">): Promise<Opened> {
    const slot = this.#queue.enter();
    try {
      const body = await readBytes(request, this.#options.settings.maxBodyBytes, (bytes) => {
        if (bytes > SMALL_BYTES) slot.grow(bytes);
      });
      const job = { ...about, body };
      const encoding = about.headers["content-encoding"];
      if (await isSmall(body, encoding)) return await this.#openAt(this.#local, job);
      slot.join();
      const bytes = body.length * (encoding ? COMPRESSION_RATIO : 1);
      const { worker, done } = this.#placement.place(findConversationKey(job), bytes);
      return await this.#openAt(this.#findWorker(worker), job).finally(done);
    } finally {
      slot.leave();
    }
  }

  /** Call it once every call has been finished. */
  async close(): Promise<void> {
    await Promise.all([...this.#workers.values()].map((worker) => worker.close()));
  }

  async #openAt(fitter: Fitter, job: Job): Promise<Opened> {
    const [call, start] = [new OpenCall(fitter), performance.now()];
    const first = await call.open(job);
    this.#options.metrics?.timeFit(fitter === this.#local ? "small" : "large", (performance.now() - start) / 1000);
    return { call, first, thread: job.thread };
  }

  #findWorker(at: number): WorkerFitter {
    const { settings, summarizer, onServerEvent } = this.#options;
    const onDeath: WorkerOptions["onDeath"] = ({ message }) => {
      this.#workers.delete(at);
      onServerEvent({ type: "failure", code: "worker_died", message });
    };
    const host = { ...this.#learned, report: onServerEvent };
    const worker =
      this.#workers.get(at) ?? new WorkerFitter({ settings, summarizer, host, store: this.#store, onDeath });
    this.#workers.set(at, worker);
    return worker;
  }
}
