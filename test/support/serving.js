import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { ROOT } from "./command.js";

/** Runs the command until the test ends. `url` is the first address that it prints. */
export async function started(args, env = {}) {
  const child = spawn(process.execPath, ["dist/cli/main.js", ...args], {
    cwd: ROOT,
    env: { ...process.env, THREADFOLD_STORE: "memory:", THREADFOLD_TOKEN: undefined, ...env },
  });
  const exited = once(child, "close").then(([code]) => code);
  onTestFinished(() => child.kill("SIGKILL") && exited);
  let printed = "";
  const url = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (text) => {
        printed += text;
        const [found] = /(?<=at )http\S+(?=\s)/.exec(printed) ?? [];
        if (found) resolve(found);
      });
    exited.then(() => reject(new Error(printed)));
  });
  return { url, child, exited, printed: () => printed };
}

/** Runs `serve`. `url` is its origin, `link` its page as printed, and `token` the one that it generated. */
export async function serving(flags = [], env = {}) {
  const server = await started(["serve", "--port", "0", ...flags], env);
  const [link] = /(?<=page at )\S+/.exec(server.printed());
  const { origin: url, searchParams } = new URL(link);
  const token = searchParams.get("token");
  const api = async (route, query) =>
    (await fetch(`${url}/_threadfold/api/${route}?${new URLSearchParams({ ...query, token })}`)).json();
  /** The value of each series, by its name and labels as they are written. */
  const metrics = async () => {
    const lines = (await (await fetch(`${url}/metrics`)).text()).matchAll(/^(\w\S*) (\S+)$/gm);
    return Object.fromEntries([...lines].map(([, series, value]) => [series, Number(value)]));
  };
  return { ...server, url, link, token, api, metrics };
}

/** Sends exactly these headers and bytes, and gives the reply as soon as its headers have come. */
export async function begin(origin, path, { body, method = body === undefined ? "GET" : "POST", headers } = {}) {
  const call = request(origin, { path, method, headers });
  call.end(body?.constructor === Object ? JSON.stringify(body) : body);
  const [reply] = await once(call, "response");
  call.on("error", () => {});
  return reply;
}

export async function send(...args) {
  const reply = await begin(...args);
  const bytes = await buffer(reply);
  return { status: reply.statusCode, headers: reply.headers, bytes, json: () => JSON.parse(bytes) };
}
