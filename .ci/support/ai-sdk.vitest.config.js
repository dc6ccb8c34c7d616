// Runs the AI SDK's tests with the `ai` and `@ai-sdk/openai` that are installed in the folder AI_SDK_APP.
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import { ROOT } from "./commands.js";

const fromApp = {
  name: "ai-sdk-from-app",
  enforce: "pre",
  resolveId(id, importer) {
    if (!/^(ai|ai\/package\.json|@ai-sdk\/openai)$/.test(id) || importer?.includes("node_modules")) return undefined;
    return this.resolve(id, join(process.env.AI_SDK_APP, "package.json"));
  },
};

export default defineConfig({
  root: ROOT,
  plugins: [fromApp],
  test: {
    include: ["test/adapters/{ai-sdk,ai-majors,adapters,chats,erase}.integration.test.js"],
    testNamePattern: /^(?!.*(LangChain|Agents SDK))/,
    isolate: false,
    testTimeout: 120_000,
  },
});
