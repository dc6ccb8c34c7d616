import { join } from "node:path";
import { install, run } from "../support/commands.js";
import { addPrograms } from "../support/samples.js";
import { tryRuntime } from "../support/try-runtime.js";

export default function bun({ tarball, folder }) {
  process.env.DO_NOT_TRACK = "1";
  install(folder, tarball, "bun");
  const command = join(folder, "node_modules/.bin/bun");
  tryRuntime(folder, addPrograms(folder), [command, "--no-install"]);
  const [version] = /[\d.]+/.exec(run(folder, command, "--version"));
  return `On Bun ${version}, fit gives what it does on Node, and a thread works on SQLite.`;
}
