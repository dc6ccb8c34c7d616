import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { install, run } from "../support/commands.js";

/** A type that did not resolve would take anything, so each mistake must still be found. */
const PROGRAM = `
  import { fit, httpSummarizer, openMemory } from "threadfold";
  import { addTurn } from "threadfold/continuation";
  import { forecast } from "threadfold/insight";
  import { createSnapshot } from "threadfold/snapshots";
  import { startCall } from "threadfold/voice";

  const memory = await openMemory();
  const thread = await memory.createThread({ budget: 500 });
  await Promise.all([forecast(thread), createSnapshot(thread), startCall({ memory })]);
  // @ts-expect-error
  await fit([], { budget: "500" });
  // @ts-expect-error
  await thread.search("code", { limit: "5" });
  // @ts-expect-error
  await addTurn(memory, "id", [{ role: "judge", content: "" }]);
  // @ts-expect-error
  httpSummarizer({ baseUrl: 1, model: "small" });`;

export default function types({ tarball, folder }) {
  install(folder, tarball, "typescript", "@types/node@20");
  writeFileSync(join(folder, "app.ts"), PROGRAM);
  const tsc = (...flags) =>
    run(folder, join(folder, "node_modules/.bin/tsc"), "--noEmit", "--strict", ...flags, "app.ts");
  tsc("--module", "nodenext", "--lib", "esnext", "--types", "node");
  tsc("--module", "preserve", "--lib", "esnext,dom", "--skipLibCheck");
  return "The types resolve, for Node and for a bundler.";
}
