import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

export const SUMMARY = "The user asked for each part to be checked, and the lock file must stay as it is.";

/** Stands in for a summarizer and an embedder. It answers after the request that asked has ended. */
async function answer(request, response) {
  const { input } = await json(request);
  await setTimeout(100);
  const body = input
    ? { data: input.map((text, index) => ({ index, embedding: [1, text.length % 7, text.length % 3] })) }
    : { choices: [{ message: { role: "assistant", content: SUMMARY }, finish_reason: "stop" }] };
  response.setHeader("content-type", "application/json").end(JSON.stringify(body));
}

/** Serves `folder`'s `out/worker.js` in workerd while `work` runs. Whatever the Worker fetches goes to the stand-in. */
export async function withWorkerd(folder, { compatibility_date, compatibility_flags }, work) {
  const provider = createServer(answer);
  await once(provider.listen(0, "127.0.0.1"), "listening");
  writeFileSync(
    join(folder, "config.capnp"),
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [
        (name = "provider", external = (address = "127.0.0.1:${provider.address().port}", http = ())),
        (name = "main", worker = (
          modules = [(name = "worker.js", esModule = embed "out/worker.js")],
          compatibilityDate = "${compatibility_date}",
          compatibilityFlags = ${JSON.stringify(compatibility_flags)},
          globalOutbound = "provider",
        )),
      ],
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
    );`,
  );
  const binary = createRequire(join(folder, "package.json"))("workerd").default;
  const server = spawn(binary, ["serve", "config.capnp", "--control-fd=3"], {
    cwd: folder,
    stdio: ["ignore", "inherit", "inherit", "pipe"],
  });
  try {
    const { value } = await createInterface(server.stdio[3])[Symbol.asyncIterator]().next();
    if (!value) throw new Error("The Worker did not start.");
    await work(async (route, body = {}) => {
      const response = await fetch(`http://127.0.0.1:${JSON.parse(value).port}/${route}`, {
        method: "POST",
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(60_000),
      });
      if (!response.ok) throw new Error(`${route} ${body.method ?? ""} got ${response.status}.`);
      const { result, error } = await response.json();
      if (error) throw Object.assign(new Error(), error);
      return result;
    });
  } finally {
    server.kill("SIGKILL");
    provider.close().closeAllConnections();
  }
}
