// Follows a page of docs/guides/ as a reader would: it saves the page's files in an empty folder, and runs its commands.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { folder, ROOT } from "./command.js";
import { outputPattern, readBlocks, readPage } from "./manual.js";
import { freePort, until } from "./servers.js";

/** The first line of a block that is a file, or a part of one. */
const FILE_NAME = /^(?:\/\/|#) ([\w-]+\.(?:js|sh))\n/;
const INSTALL = /^npm install \S+\.tgz (.*)/ms;
const KEEPS_RUNNING = "# leave it running";

/** Links only the packages that the guide installs, so that a missing one fails. `npx` never reaches a registry. */
function install(home, packages) {
  const link = (target, name) => {
    mkdirSync(dirname(join(home, "node_modules", name)), { recursive: true });
    symlinkSync(target, join(home, "node_modules", name));
  };
  link(ROOT, "threadfold");
  for (const [name] of packages.matchAll(/(?<!\S)@?[\w/-]+/g)) link(join(ROOT, "node_modules", name), name);
  writeFileSync(join(home, "package.json"), '{ "type": "module" }');
  const npx = `#!/bin/sh\n[ "$1" = threadfold ] && shift && exec node "${ROOT}dist/cli/main.js" "$@"\n`;
  writeFileSync(join(home, "npx"), npx, { mode: 0o755 });
}

/** Starts a script with the variables that earlier scripts exported. */
function start(home, script) {
  const PATH = [home, dirname(process.execPath), process.env.PATH].join(delimiter);
  const remembering = `touch .exported; . ./.exported\n${script}\nexport -p > .exported`;
  const child = spawn("sh", ["-ec", `exec 2>&1; ${remembering}`], {
    cwd: home,
    detached: true,
    env: { PATH, HOME: home, NO_COLOR: "1", NODE_NO_WARNINGS: "1" },
    stdio: ["ignore", "pipe", "ignore"],
  });
  let printed = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (printed += text));
  let isRunning = true;
  const ended = once(child, "close").finally(() => (isRunning = false));
  onTestFinished(() => isRunning && process.kill(-child.pid, "SIGKILL") && ended);
  return { ended, printed: () => printed };
}

/**
 * Saves a guide's files, with `baseURL` in place of OpenAI's and a free port in place of the guide's own. `follow`
 * runs each command, and checks the output that the guide shows for it.
 */
export async function openGuide(name, { baseURL }) {
  const [home, port] = [folder(), await freePort()];
  const page = readPage(`docs/guides/${name}.md`)
    .replace(/\b(?:3000|7878)\b/g, port)
    .replaceAll("https://api.openai.com/v1", baseURL)
    .replaceAll("sk-…", "test");
  const blocks = readBlocks(page);
  const commands = [];
  for (const block of blocks.filter(({ language }) => /^(?:js|ts|sh)$/.test(language))) {
    const [file, packages] = [FILE_NAME, INSTALL].map((pattern) => pattern.exec(block.code)?.[1]);
    if (file) appendFileSync(join(home, file), block.code);
    else if (packages) install(home, packages);
    else commands.push(block);
  }
  expect(commands.filter(({ language }) => language !== "sh")).toEqual([]);

  async function run(script) {
    const { ended, printed } = start(home, script);
    const [code] = await ended;
    expect(code, `${script}\n${printed()}`).toBe(0);
    return printed();
  }

  async function follow() {
    let server;
    for (const { code, output = "" } of commands) {
      if (!code.includes(KEEPS_RUNNING)) {
        expect(await run(code), code).toMatch(outputPattern(output));
        continue;
      }
      server = start(home, code);
      await until(() => expect(server.printed(), code).toMatch(outputPattern(output)));
      // The reader goes on in a second terminal.
      rmSync(join(home, ".exported"));
    }
    return server;
  }

  /** The pattern of the `text` block that contains `words`, for an output that follows no command. */
  const shown = (words) =>
    outputPattern(`…${blocks.find(({ language, code }) => language === "text" && code.includes(words)).code}…`);

  return { home, run, follow, shown, settings: commands[0].code, origin: `http://127.0.0.1:${port}` };
}
