import assert from "node:assert/strict";
import { install, run } from "../support/commands.js";

const PACKAGES = ["langchain@0.3", "@langchain/core@0.3", "ai@4", "zod@3"];

const MESSAGES = {
  langchain:
    /with langchain 0\.3\.\d+ and @langchain\/core 0\.3\.\d+, .* Run: npm install langchain@1 @langchain\/core@1$/,
  "ai-sdk": /with ai 4\.\d+\.\d+, .* Run: npm install ai@7$/,
};

export default function oldFrameworks({ tarball, folder }) {
  // The project has them first, as a user's does.
  install(folder, ...PACKAGES);
  run(folder, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", tarball);
  const print = (script) => run(folder, process.execPath, "--input-type=commonjs", "--eval", script).trim();

  const fitting = 'require("threadfold").fit([{ role: "user", content: "Hi." }], { budget: 100 })';
  assert.equal(print(`${fitting}.then(({ request }) => console.log(request[0].content))`), "Hi.");
  for (const [adapter, message] of Object.entries(MESSAGES))
    for (const load of ["import", "require"])
      assert.match(
        print(`(async () => ${load}("threadfold/${adapter}"))().catch((error) => console.log(error.message))`),
        message,
      );
  return `It installs beside ${PACKAGES.join(", ")}. fit works, and each adapter names the version that it needs.`;
}
