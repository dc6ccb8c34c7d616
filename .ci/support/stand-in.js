import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { promisify } from "node:util";
import { modelServer } from "../../test/support/model-server.js";

/** The tests' stand-in for the providers, on loopback until `close` is called. */
export async function startStandIn(think, window) {
  const server = createServer();
  const serve = async (handle) => {
    await once(server.on("request", handle).listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${server.address().port}`;
  };
  return { ...(await modelServer(think, { window, serve })), close: () => server.close().closeAllConnections() };
}

/** As `run`, with more in the environment. It does not block, so the stand-in in this process can answer. */
export async function runWith(env, cwd, command, ...args) {
  const options = { cwd, env: { ...process.env, ...env }, timeout: 600_000 };
  const { stdout } = await promisify(execFile)(command, args, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}
