// What passes between the main thread and a worker.
import type { MessagePort } from "node:worker_threads";
import { type BirpcReturn, createBirpc } from "birpc";
import type { HttpFault } from "../../formats/endpoints/endpoint.js";
import type { HttpSummarizerOptions } from "../../summaries/http-summarizer.js";
import type { FitSettings } from "../proxy/first-attempt.js";
import type { Fitter } from "../proxy/fitter.js";
import type { LearnedBudgets } from "../proxy/learned-budgets.js";
import type { ServerEvent } from "./server-event.js";

/** What the main thread does for its workers. */
export interface Host extends LearnedBudgets {
  report(event: ServerEvent): void;
}

export interface WorkerSetup {
  readonly settings: FitSettings;
  readonly summarizer?: HttpSummarizerOptions;
  /** Leads to the `Host`. */
  readonly host: MessagePort;
  /** An address to connect to, or the way to a `Store` that lives in the main thread. */
  readonly store: string | MessagePort;
}

interface WorkerSteps extends Fitter {
  start(setup: WorkerSetup): Promise<void>;
  /** Waits for what is being stored, and lets go of the store. */
  close(): Promise<void>;
}

export interface Task {
  readonly step: keyof WorkerSteps;
  readonly args: readonly unknown[];
}

export type Outcome<T = unknown> = { readonly value: T; readonly fault?: undefined } | { readonly fault: HttpFault };

/** Answers calls of `own` that come through `port`, and returns the functions at its other end. */
export const connect = <Remote extends object>(port: MessagePort, own: object = {}): BirpcReturn<Remote, object> =>
  createBirpc<Remote, object>(own, {
    post: (message) => port.postMessage(message),
    on: (listener) => port.on("message", listener),
    bind: "functions",
    // A store has deadlines of its own.
    timeout: -1,
  });

/** The buffer of `bytes`, to transfer to another thread without copying. Empty if the buffer holds other data too. */
export const listMovable = ({ buffer, length }: Uint8Array): ArrayBuffer[] =>
  buffer instanceof ArrayBuffer && buffer.byteLength === length ? [buffer] : [];
