import { defineConfig } from "vitest/config";

// The limit only catches a hang. Speed is measured in bench/.
export default defineConfig({ test: { include: ["test/**/*.test.js"], testTimeout: 60_000 } });
