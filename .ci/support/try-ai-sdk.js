import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { png, textIn } from "../../test/support/texts.js";
import { install, ROOT, run } from "./commands.js";
import { runWith, startStandIn } from "./stand-in.js";

const IMAGE = png(64, 64, 200);
const PHOTO = png(32, 32, 100);

/** What a project on each major has, and how its tools return an image. Many on 5 still have zod 3. */
const MAJORS = {
  5: { packages: ["ai@5", "@ai-sdk/openai@2", "zod@3"], photo: { type: "media", data: PHOTO } },
  6: { packages: ["ai@6", "@ai-sdk/openai@3", "zod@4"], photo: { type: "image-data", data: PHOTO } },
  7: { packages: ["ai@7", "@ai-sdk/openai@4", "zod@4"], photo: { type: "file", data: { type: "data", data: PHOTO } } },
};

const think = ({ history }) =>
  /^user\b[\s\S]*Take one/.test(textIn(history.at(-1)))
    ? { call: { name: "photo", input: { of: "the quay" } } }
    : { say: "Done." };

function compile(folder) {
  copyFileSync(join(import.meta.dirname, "ai-sdk-chat.ts"), join(folder, "chat.ts"));
  const flags = "--ignoreConfig --strict --skipLibCheck --module nodenext --types node".split(" ");
  run(
    folder,
    join(ROOT, "node_modules/.bin/tsc"),
    ...flags,
    "--typeRoots",
    join(ROOT, "node_modules/@types"),
    "chat.ts",
  );
}

async function takeTurn(provider, folder, major, turn) {
  const value = [{ ...MAJORS[major].photo, mediaType: "image/png" }];
  const env = {
    BASE_URL: provider.baseURL,
    WORDS: `Take one, number ${turn}.`,
    IMAGE,
    PHOTO: JSON.stringify({ type: "content", value }),
  };
  const stored = JSON.parse(await runWith(env, folder, process.execPath, "chat.js"));
  assert.deepEqual(stored, { saved: 2 * turn, branches: 1, first: 1 });
  assert.deepEqual(provider.refused, []);
  const [chat, fitted] = provider.requests.slice(-2).map(({ body }) => textIn(body.input));
  assert.match(chat, /Be brief\./);
  for (const data of [IMAGE, PHOTO]) assert.equal(chat.split(`data:image/png;base64,${data}`).length - 1, turn);
  assert.match(fitted, /Answer in Welsh\./);
}

/** Runs the adapter's tests and a chat on `major`. The chat then goes on under each of `others`, as after an upgrade. */
export async function tryAiSdk({ tarball, folder }, major, others) {
  const provider = await startStandIn(think);
  try {
    install(folder, tarball, ...MAJORS[major].packages);
    const vitest = ["node_modules/vitest/vitest.mjs", "run", "--config", ".ci/support/ai-sdk.vitest.config.js"];
    const printed = await runWith({ AI_SDK_APP: folder, NO_COLOR: "1" }, ROOT, process.execPath, ...vitest);
    const [, passed] = /Tests +(\d+) passed/.exec(printed);
    compile(folder);
    for (const [at, next] of [major, ...others].entries()) {
      if (next !== major) install(folder, tarball, ...MAJORS[next].packages);
      await takeTurn(provider, folder, next, at + 1);
    }
    return `The types compile and ${passed} tests pass. A chat with images and a tool goes on under ${others.join(" and ")}.`;
  } finally {
    provider.close();
  }
}
