import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { fileURLToPath } from "node:url";

const COMMAND = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

const WEIGHER = new URL("weigher.js", import.meta.url).href;

/** Runs `threadfold serve` in a process of its own. */
export async function startServer(flags) {
  const args = ["--expose-gc", "--import", WEIGHER, COMMAND, "serve", "--port", "0", ...flags];
  const child = spawn(process.execPath, args, { stdio: ["ignore", "inherit", "pipe", "ipc"] });
  const [link] = /(?<=page at )\S+/.exec(await once(child.stderr, "data"));
  const { origin, searchParams } = new URL(link);
  const headers = { "x-threadfold-token": searchParams.get("token") };
  child.stderr.pipe(process.stderr);
  return {
    origin,
    api: async (route, query) =>
      (await fetch(`${origin}/_threadfold/api/${route}?${new URLSearchParams(query)}`, { headers })).json(),
    async megabytes() {
      child.send("weigh");
      const [bytes] = await once(child, "message");
      return bytes / 1e6;
    },
    stop: () => child.kill("SIGKILL") && once(child, "exit"),
  };
}

/** An upstream that calls `answer(response)` once it has the whole request. Returns its origin. */
export async function startUpstream(answer) {
  const server = createServer((incoming, response) => incoming.resume().on("end", () => answer(response)));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** Returns the reply once its headers have come. */
export async function post(url, body) {
  const [reply] = await once(request(url, { method: "POST" }).end(body), "response");
  if (reply.statusCode !== 200) throw new Error(`${url} answered ${reply.statusCode}`);
  return reply;
}
