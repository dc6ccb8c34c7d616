// The entry of a worker thread. It has its own caches, and its own connection to the store.
import { kTransferable, kValue, Tinypool } from "tinypool";
import { httpSummarizer } from "../../summaries/http-summarizer.js";
import { type Memory, openMemory } from "../../threads/index.js";
import { toHttpFault } from "../faults.js";
import type { Fitted, Unchanged } from "../proxy/fitter.js";
import { LocalFitter } from "../proxy/local-fitter.js";
import { connect, type Host, listMovable, type Outcome, type Task, type WorkerSetup } from "./messages.js";
import { forwardServerEvents } from "./server-event.js";
import { borrowStore, type LentStore } from "./shared-store.js";

let fitter: LocalFitter | undefined;
let memory: Promise<Memory> | undefined;

function start({ settings, summarizer, ...ports }: WorkerSetup): void {
  const host = connect<Host>(ports.host);
  const store = typeof ports.store === "string" ? ports.store : borrowStore(connect<LentStore>(ports.store));
  const options = {
    cacheMegabytes: settings.cacheMegabytes,
    summarizer: summarizer && httpSummarizer(summarizer),
    onEvent: forwardServerEvents(host.report),
  };
  // It is opened on use, and again after a failure, so that requests with no thread work while the store is down.
  const findMemory = (): Promise<Memory> =>
    (memory ??= openMemory(store, options).catch((error) => {
      memory = undefined;
      throw error;
    }));
  fitter = new LocalFitter({ ...settings, findMemory, learned: host });
}

async function close(): Promise<void> {
  await (await memory?.catch(() => undefined))?.close();
}

const hasBody = (value: unknown): value is Fitted | Unchanged => Object(value).body instanceof Uint8Array;

/** The main thread gets a copy that is made here, where the time does not hold up other requests. */
function withMovedBody(value: Fitted | Unchanged) {
  const body = new Uint8Array(value.body);
  return Tinypool.move({
    [kTransferable]: listMovable(body),
    [kValue]: { value: { ...value, body } },
  });
}

/** It never throws, so a task that fails means that its worker has died. */
export default async function runTask({ step, args }: Task): Promise<Outcome | ReturnType<typeof withMovedBody>> {
  try {
    const run = step === "start" ? start : step === "close" ? close : fitter?.[step];
    if (!run) throw new Error("the worker has not been started");
    const value: unknown = await Reflect.apply(run, fitter, args);
    return hasBody(value) ? withMovedBody(value) : { value };
  } catch (error) {
    return { fault: toHttpFault(error) };
  }
}
