// The cases of bench/limits/index.js that run the command: on files, as the proxy, and as an MCP server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { truncateSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { brotliCompressSync, constants, deflateSync, gzipSync } from "node:zlib";
import { scratchFolder } from "../scratch-folder.js";
import { startUpstream } from "../serving.js";
import { hello, MB, nested } from "./library.js";
import { COSTLY, limit } from "./limit.js";

const COMMAND = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

function start(args) {
  const child = spawn(process.execPath, [COMMAND, ...args]);
  child.stdin.on("error", () => {});
  process.once("exit", () => child.kill("SIGKILL"));
  return child;
}

async function ending(child) {
  const [said, [code, signal]] = await Promise.all([text(child.stderr), once(child, "close")]);
  return code === 0 ? undefined : `exit ${code ?? signal}: ${said}`;
}

function run(args, chunks = []) {
  const child = start(args);
  child.stdout.resume();
  Readable.from(chunks).pipe(child.stdin);
  return ending(child);
}

function* repeated(chunk, count) {
  for (let at = 0; at < count; at++) yield chunk;
}

/** It is all NUL, and takes no room on the disk. */
function sparseFile(bytes) {
  const path = join(scratchFolder(), "large.json");
  writeFileSync(path, "");
  truncateSync(path, bytes);
  return path;
}

const line = (value) => `${JSON.stringify(value)}\n`;
const count = (chunks) => run(["count", "-"], chunks);
const originOf = async (child) => /http\S+?(?=\s)/.exec(await once(child.stderr, "data"))[0];

/** A flag is accepted if the server gets as far as to listen. */
function flag(args) {
  const child = start(args);
  return new Promise((resolve) => {
    child.stderr.on("data", (said) => `${said}`.includes("Serving") && resolve());
    ending(child).then(resolve);
  });
}

async function post(url, body, headers) {
  const call = request(url, { method: "POST", headers }).on("error", () => {});
  // A server may answer and hang up while the body is still being sent.
  call.on("socket", (socket) => socket.on("error", () => {})).end(body);
  const [reply] = await once(call, "response");
  const said = await text(reply);
  return { status: reply.statusCode, said };
}

async function proxy(body, headers, flags = ["--max-body-mb", "1"]) {
  const upstream = await startUpstream((response) => response.end("{}"));
  const origin = await originOf(start(["serve", "--port", "0", "--upstream", upstream, "--budget", "1k", ...flags]));
  const { status, said } = await post(`${origin}/v1/chat/completions`, body, headers);
  return status === 200 ? undefined : `${status}: ${said}`;
}

/** The proxy is told to stop as soon as the upstream has the request, which it answers after `seconds`. */
async function stopping(seconds) {
  const upstream = await startUpstream((response) => {
    child.kill("SIGTERM");
    setTimeout(() => response.end("{}"), 1000 * seconds);
  });
  const child = start(["serve", "--port", "0", "--upstream", upstream, "--budget", "1k"]);
  const url = `${await originOf(child)}/v1/chat/completions`;
  return post(url, JSON.stringify({ messages: [hello] })).catch(({ code }) => `cut off: ${code}`);
}

const padded = (value, bytes) => JSON.stringify(value).padEnd(bytes);
const bodyOf = (bytes) => padded({ messages: [hello] }, bytes);
const brotli = (bytes) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } });
const compressed = (encoding, compress) => (bytes) => proxy(compress(bodyOf(bytes)), { "content-encoding": encoding });

async function mcpFlags() {
  const answer = JSON.stringify({ choices: [{ message: { content: "Yes." }, finish_reason: "stop" }] });
  const model = await startUpstream((response) => response.end(answer));
  return ["mcp", "--model-url", model, "--model", "local", "--window", "1m"];
}

async function overHttp(body, flags = []) {
  const url = await originOf(start([...(await mcpFlags()), "--port", "0", ...flags]));
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const { status, said } = await post(url, body, headers);
  if (status !== 200) return `${status}: ${said}`;
  return /"isError":true|"error":/.test(said) ? `a tool error: ${said}` : undefined;
}

const PING = { jsonrpc: "2.0", id: 1, method: "ping" };

async function overStdio(bytes) {
  const child = start(await mcpFlags());
  child.stdin.write(`${padded(PING, bytes - 1)}\n`);
  return Promise.race([once(child.stdout, "data"), ending(child)]);
}

function consult(files) {
  const root = scratchFolder();
  for (const [at, content] of files.entries()) writeFileSync(join(root, `${at}`), content);
  const params = { name: "consult", arguments: { prompt: "Well?", files: Object.keys(files) } };
  return overHttp(JSON.stringify({ ...PING, method: "tools/call", params }), ["--root", root]);
}

const LOG_LINE = line({ uuid: "1", parentUuid: null, type: "user", message: hello });
const BLANK_MB = `${" ".repeat(MB - 1)}\n`;
const OVER_BODY = /^413.*--max-body-mb/;

export const COMMAND_LIMITS = {
  "bytes in a file": limit(1024 * MB, /^exit 1.*1 GB/, (bytes) => run(["count", sparseFile(bytes)]), COSTLY),
  "bytes on stdin": limit(1024, /^exit 1.*1 GB/, (megabytes) => count(repeated(BLANK_MB, megabytes)), COSTLY),
  "one line of a file": limit(256 * MB, /^exit 1.*256 MB/, (bytes) => run(["count", sparseFile(bytes)]), COSTLY),
  "a JSON document": limit(
    256,
    /^exit 1.*256 MB/,
    (megabytes) => count(["[\n", ...repeated(BLANK_MB, megabytes)]),
    COSTLY,
  ),
  "a snapshot's file": limit(
    256,
    /^exit 1.*256 MB/,
    (megabytes) => run(["snapshot", "import", "-"], repeated(BLANK_MB, megabytes)),
    COSTLY,
  ),
  // These two go far past the edge, to show that the reading stops there.
  "messages in JSON Lines": limit(
    500_000,
    /^exit 1.*500,000/,
    (size) => count(repeated(line(hello).repeat(60), size)),
    COSTLY,
  ),
  "characters in JSON Lines": limit(
    256,
    /^exit 1.*256 MB/,
    (megabytes) => count(repeated(line({ ...hello, content: "x".repeat(3 * MB) }), megabytes)),
    COSTLY,
  ),
  "depth in a file": limit(200, /^exit 1.*200 levels/, (depth) =>
    count([line({ ...hello, extra: nested(depth - 1) })]),
  ),
  "damaged lines in a log": limit(20, /^exit 1.*not JSON/, (lines) => count([LOG_LINE, "oops\n".repeat(lines)])),
  "the proxy's default body": limit(64 * MB, OVER_BODY, (bytes) => proxy(bodyOf(bytes), {}, [])),
  "the proxy's body, chunked": limit(MB, OVER_BODY, (bytes) =>
    proxy(bodyOf(bytes), { "transfer-encoding": "chunked" }),
  ),
  "the proxy's body in gzip": limit(MB, OVER_BODY, compressed("gzip", gzipSync)),
  "the proxy's body in deflate": limit(MB, OVER_BODY, compressed("deflate", deflateSync)),
  "the proxy's body in br": limit(MB, OVER_BODY, compressed("br", brotli)),
  "the proxy's body that unpacks to 10 GB": limit(
    0,
    OVER_BODY,
    () => proxy(Buffer.concat(Array(10_240).fill(gzipSync(BLANK_MB))), { "content-encoding": "gzip" }, []),
    COSTLY,
  ),
  "messages through the proxy": limit(
    500_000,
    /^413.*500,000/,
    (size) => proxy(line({ messages: Array(size).fill(hello) }), {}, []),
    COSTLY,
  ),
  "depth through the proxy": limit(200, /^413.*200 levels/, (depth) =>
    proxy(line({ messages: [hello], extra: nested(depth) })),
  ),
  "seconds for a request after SIGTERM": limit(25, /^cut off/, stopping, COSTLY),
  "--max-body-mb": limit(256, /^exit 2.*256/, (size) => flag(["serve", "--port", "0", "--max-body-mb", `${size}`])),
  "--ttl-seconds": limit(10 ** 9, /^exit 2.*--ttl-seconds/, (size) =>
    flag(["serve", "--port", "0", "--ttl-seconds", `${size}`]),
  ),
  "--max-turns": limit(100_000, /^exit 2.*--max-turns/, async (size) =>
    flag([...(await mcpFlags()), "--port", "0", "--max-turns", `${size}`]),
  ),
  "an MCP message over stdio": limit(10 * MB, /^exit 1.*connection broke/, overStdio),
  "an MCP message over HTTP": limit(4 * MB, /^413/, (bytes) => overHttp(padded(PING, bytes))),
  "a file to consult on": limit(MB, /^a tool error.*1 MB/s, (bytes) =>
    consult(["word\n".repeat(bytes / 5).padEnd(bytes)]),
  ),
  "files to consult on": limit(100, /^a tool error.*100/s, (size) => consult(Array(size).fill("word"))),
};
