import { join } from "node:path";
import { install, run } from "../support/commands.js";
import { addPrograms } from "../support/samples.js";
import { tryRuntime } from "../support/try-runtime.js";

export default function deno({ tarball, folder }) {
  process.env.DENO_NO_UPDATE_CHECK = "1";
  install(folder, tarball, "deno");
  const command = join(folder, "node_modules/.bin/deno");
  tryRuntime(folder, addPrograms(folder), [
    command,
    "run",
    "--allow-read",
    "--allow-write",
    "--allow-env",
    "--allow-sys",
  ]);
  const [version] = /[\d.]+/.exec(run(folder, command, "--version"));
  return `On Deno ${version}, fit gives what it does on Node, and a thread works on SQLite.`;
}
