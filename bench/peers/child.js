import { fork } from "node:child_process";

/** No peer may call out, whatever the shell has set. */
export const QUIET_ENV = {
  ...process.env,
  MASTRA_TELEMETRY_DISABLED: "1",
  LANGSMITH_TRACING: "false",
  LANGSMITH_TRACING_V2: "false",
  LANGCHAIN_TRACING: "false",
  LANGCHAIN_TRACING_V2: "false",
  OTEL_SDK_DISABLED: "true",
};

/** Runs a file of this folder in a new process, and returns its answer to `job`. */
export function ask(file, job) {
  return new Promise((resolve, reject) => {
    const child = fork(new URL(file, import.meta.url), { env: QUIET_ENV });
    let result;
    child.once("message", (message) => {
      result = message;
    });
    child.once("error", reject);
    child.once("close", (code, signal) =>
      result ? resolve(result) : reject(new Error(`${file} ended with ${signal ?? code}, and gave no result.`)),
    );
    child.send(job);
  });
}

/** The other end of `ask`. It exits, because a peer may leave a handle open. */
export function answer(work) {
  process.once("message", async (job) => process.send(await work(job), () => process.exit()));
}
