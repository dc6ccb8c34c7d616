// A production build of examples/nextjs-chat, driven in Chromium.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { basename, join } from "node:path";
import { chromium } from "playwright-core";
import { CHROMIUM, freePort, startPostgres, until } from "../../test/support/servers.js";
import { digestIn, prose, textIn } from "../../test/support/texts.js";
import { ROOT, run } from "../support/commands.js";
import { runWith, startStandIn } from "../support/stand-in.js";

const BUDGET = 3000;
const TURNS = 10;
const NEXT = "node_modules/next/dist/bin/next";
const QUIET = { NEXT_TELEMETRY_DISABLED: "1" };
const SLOW = "Take your time.";

/** The reply to SLOW ends when `hold` does. */
const answer =
  (hold) =>
  ({ history }) => {
    const last = history.at(-1);
    if (last.role === "tool") return { say: `It began: ${/Turn 1\./.exec(last.content)}` };
    if (textIn(last).endsWith("How did I begin?")) return { call: { name: "recall_history", input: { handle: "#1" } } };
    if (textIn(last).endsWith(SLOW)) return { say: "Worth the wait.", hold };
    return {
      say: `Noted ${textIn(last)
        .match(/Turn \d+/g)
        .at(-1)}.`,
    };
  };

async function withServer(folder, port, env, use) {
  const args = [NEXT, "start", "--hostname", "127.0.0.1", "--port", String(port)];
  const server = spawn(process.execPath, args, {
    cwd: folder,
    env: { ...process.env, ...QUIET, ...env },
    stdio: ["ignore", "ignore", "inherit"],
  });
  const exited = once(server, "exit");
  try {
    await until(() => fetch(`http://127.0.0.1:${port}/`, { redirect: "manual" }));
    await use();
  } finally {
    server.kill("SIGKILL");
    await exited;
  }
}

async function tryStore(browser, folder, store) {
  let release;
  const provider = await startStandIn(
    answer(
      new Promise((resolve) => {
        release = resolve;
      }),
    ),
    BUDGET,
  );
  const [port, page, faults] = [await freePort(), await browser.newPage(), []];
  page.on("pageerror", (error) => faults.push(error.message));
  const env = {
    THREADFOLD_STORE: store,
    OPENAI_BASE_URL: provider.baseURL,
    OPENAI_API_KEY: "test",
    BUDGET: String(BUDGET),
  };
  const said = [];
  const expectShown = async () => assert.deepEqual(await page.getByRole("listitem").allTextContents(), said);
  const say = async (text, reply) => {
    await page.getByLabel("Message").fill(text);
    await page.getByRole("button", { name: "Send" }).click();
    said.push(text, reply);
    await until(expectShown);
  };
  const waitForEnd = () => page.getByRole("button", { name: "Send", disabled: false }).waitFor();
  try {
    await withServer(folder, port, env, async () => {
      await page.goto(`http://127.0.0.1:${port}/`);
      for (let turn = 1; turn <= TURNS; turn++)
        await say(`Turn ${turn}. ${prose(400, turn).replaceAll("\n", " ")}`, `Noted Turn ${turn}.`);
      assert.ok(digestIn(provider.requests.at(-1).body));
      await waitForEnd();
      await page.reload();
      await expectShown();

      await say(SLOW, "Worth the wait.");
      await page.reload();
      release();
      await until(() => page.reload().then(expectShown));
    });
    await withServer(folder, port, env, async () => {
      await page.reload();
      await expectShown();
      await say("How did I begin?", "It began: Turn 1.");
      await waitForEnd();
      await page.getByRole("link", { name: "New chat" }).click();
      await until(async () => assert.equal(await page.getByRole("listitem").count(), 0));
    });
    assert.deepEqual([provider.refused, faults], [[], []]);
  } finally {
    provider.close();
    await page.close();
  }
}

export default async function nextjs({ tarball, folder }) {
  const isSource = (path) => !["node_modules", ".next", "package-lock.json", ".env.local"].includes(basename(path));
  cpSync(join(ROOT, "examples/nextjs-chat"), folder, { recursive: true, filter: isSource });
  run(folder, "npm", "pkg", "set", `dependencies.threadfold=file:${tarball}`);
  run(folder, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline");
  await runWith(QUIET, folder, process.execPath, NEXT, "build");

  const args = ["--disable-background-networking", "--disable-component-update", "--disable-sync"];
  const browser = await chromium.launch({ executablePath: CHROMIUM, args });
  let postgres;
  try {
    await tryStore(browser, folder, "sqlite:ci.db");
    postgres = await startPostgres();
    await tryStore(browser, folder, postgres.url);
  } finally {
    await browser.close();
    await postgres?.remove();
  }
  return "On SQLite and Postgres, a chat streams, folds and recalls, and survives a reload, one in mid-reply and a restart.";
}
