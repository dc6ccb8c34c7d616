import type { IncomingHttpHeaders } from "node:http";
import { pathToFileURL } from "node:url";
import { MessageChannel, type MessagePort, type TransferListItem } from "node:worker_threads";
import { Tinypool } from "tinypool";
import { messageOf } from "../../core/errors.js";
import type { Store } from "../../stores/store.js";
import { builtFile } from "../built-file.js";
import { HttpError } from "../faults.js";
import type { ErrorReply, Finished, Fitted, Fitter, Job, Unchanged } from "../proxy/fitter.js";
import { connect, type Host, listMovable, type Outcome, type Task, type WorkerSetup } from "./messages.js";
import { lendStore } from "./shared-store.js";

export interface WorkerOptions extends Pick<WorkerSetup, "settings" | "summarizer"> {
  readonly host: Host;
  /** The address to connect to, or a store that the main thread answers for. */
  readonly store: string | Store;
  /** Is called once, if the worker dies. Each of its calls then fails with `error`. */
  onDeath(error: HttpError): void;
}

/** Returns a port through which another thread can call `functions`. It closes when that thread ends. */
function openPort(functions: object): MessagePort {
  const { port1, port2 } = new MessageChannel();
  connect(port1, functions);
  port1.unref();
  return port2;
}

/** Does the work on one worker thread. Each has a pool of its own, because a pool gives a task to any of its threads. */
export class WorkerFitter implements Fitter {
  readonly #pool = new Tinypool({
    filename: pathToFileURL(builtFile("server/workers/worker.js")).href,
    minThreads: 1,
    maxThreads: 1,
    // A call that waits for the store must not hold up the others.
    concurrentTasksPerWorker: Number.MAX_SAFE_INTEGER,
    // An idle worker would otherwise block, and its summaries and connections with it.
    useAtomics: false,
  });
  readonly #onDeath: WorkerOptions["onDeath"];
  #death: HttpError | undefined;

  constructor({ settings, summarizer, onDeath, ...given }: WorkerOptions) {
    this.#onDeath = onDeath;
    this.#pool.on("error", (error) => this.#die(error));
    const host = openPort(given.host);
    const store = typeof given.store === "string" ? given.store : openPort(lendStore(given.store));
    const setup: WorkerSetup = { settings, summarizer, host, store };
    this.#run("start", [setup], typeof store === "string" ? [host] : [host, store]).catch((error) => this.#die(error));
  }

  /** The job's body is moved to the worker, and is empty here afterwards. */
  open(id: number, job: Job): Promise<Fitted | Unchanged> {
    return this.#run("open", [id, job], listMovable(job.body));
  }

  shrink(id: number, refusal: ErrorReply): Promise<Fitted | undefined> {
    return this.#run("shrink", [id, refusal]);
  }

  abandon(id: number, refusal: ErrorReply): Promise<void> {
    return this.#run("abandon", [id, refusal]);
  }

  watch(id: number, headers: IncomingHttpHeaders): Promise<void> {
    return this.#run("watch", [id, headers]);
  }

  see(id: number, bytes: Uint8Array): Promise<void> {
    return this.#run("see", [id, bytes], listMovable(bytes));
  }

  finish(id: number): Promise<Finished> {
    return this.#run("finish", [id]);
  }

  async close(): Promise<void> {
    // Everything that was acknowledged is stored already, so a failure here loses nothing.
    await this.#run("close", []).catch(() => {});
    if (!this.#death) await this.#pool.destroy();
  }

  async #run<T>(step: Task["step"], args: Task["args"], transferList: TransferListItem[] = []): Promise<T> {
    if (this.#death) throw this.#death;
    const outcome: Outcome<T> = await this.#pool
      .run({ step, args } satisfies Task, { transferList })
      .catch((error) => Promise.reject(this.#die(error)));
    if (outcome.fault) throw new HttpError(outcome.fault.status, outcome.fault.code, outcome.fault.message);
    return outcome.value;
  }

  /** The pool would start another thread, but that would know nothing of this one's setup or calls. */
  #die(cause: unknown): HttpError {
    if (this.#death) return this.#death;
    this.#death = new HttpError(
      503,
      "worker_failed",
      `A worker stopped (${messageOf(cause)}), and will be replaced. Try again. If it ran out of memory, lower --max-body-mb, or raise --max-old-space-size in NODE_OPTIONS.`,
    );
    this.#pool.destroy().catch(() => {});
    this.#onDeath(this.#death);
    return this.#death;
  }
}
