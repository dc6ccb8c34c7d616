import { defineConfig } from "vitest/config";

/** Tests that need `dist/`, a server or a browser. `docs.test.js` is one, but other tools run it by that path. */
const INTEGRATION_TESTS = ["test/**/*.integration.test.js", "test/docs.test.js"];

const ALL = { globalSetup: "test/support/missing-servers.js" };

/** Files share their workers, so that the tokenizer loads once in each. */
const UNIT = {
  exclude: INTEGRATION_TESTS,
  isolate: false,
  // A larger young generation spends less time collecting garbage.
  execArgv: ["--max-semi-space-size=64"],
};

export default defineConfig(({ mode }) => ({
  test: {
    include: ["test/**/*.test.js"],
    unstubEnvs: true,
    // The default leaves a core free, which on a machine with two runs one file at a time.
    maxWorkers: "100%",
    // These limits only catch a hang. Speed is measured in bench/.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    ...(mode === "unit" ? UNIT : ALL),
  },
}));
