import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { install, run } from "./commands.js";

const MAX_MEGABYTES = 50;
const STORE = ["--store", "sqlite:chat.db"];

const PROGRAM = `
  import { fit, openMemory } from "threadfold";
  import { forecast } from "threadfold/insight";

  const messages = Array.from({ length: 201 }, (_, at) => ({ role: at % 2 ? "assistant" : "user", content: "Day " + at }));
  const { report } = await fit(messages, { budget: 500 });
  const memory = await openMemory("sqlite:chat.db");
  const thread = await memory.createThread({ id: "trip", budget: 500 });
  await thread.append(messages);
  await forecast(thread);
  await memory.close();
  console.log(JSON.stringify(report));`;

async function tryPage(command, cwd) {
  const server = spawn(command, ["serve", "--port", "0", ...STORE], { cwd, stdio: ["ignore", "ignore", "pipe"] });
  try {
    const [line] = await once(createInterface(server.stderr), "line", { signal: AbortSignal.timeout(60_000) });
    const [link] = /http:\S+/.exec(line) ?? assert.fail(line);
    const headers = { "x-threadfold-token": new URL(link).searchParams.get("token") };
    const get = async (path) => {
      const response = await fetch(new URL(path, link), { headers });
      assert.equal(response.status, 200, path);
      return response.text();
    };
    const [, script] = /<script[^>]* src="([^"]+)"/.exec(await get("/"));
    assert.match(await get(script), /Snapshots/);
    assert.match(await get("/_threadfold/api/threads"), /"trip"/);
  } finally {
    server.kill();
  }
}

/** Installs the package from `source` as a user would, and uses each part of it. */
export async function tryInstall(source, folder) {
  install(folder, source);

  const report = JSON.parse(run(folder, process.execPath, "--input-type=module", "--eval", PROGRAM));
  assert.ok(report.tokensBefore > 500 && report.tokensAfter <= 500);
  const command = join(folder, "node_modules/.bin/threadfold");
  assert.match(run(folder, command, "recall", "trip", "42", ...STORE), /Day 41/);
  await tryPage(command, folder);

  const installed = join(folder, "node_modules");
  const files = readdirSync(installed, { recursive: true }).map((path) => lstatSync(join(installed, path)));
  const megabytes = files.reduce((total, { blocks }) => total + blocks * 512, 0) / 1e6;
  assert.ok(megabytes < MAX_MEGABYTES, `It takes ${megabytes} MB on disk.`);
  return `The library, the command, SQLite and the page work. It takes ${megabytes.toFixed(0)} MB.`;
}
