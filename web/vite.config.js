import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  logLevel: "warn",
  build: {
    outDir: "../dist/web",
    emptyOutDir: true,
    assetsDir: "_threadfold/assets",
    // preact and uPlot are built in, so their licences go with the page.
    license: { fileName: "LICENSES.md" },
  },
});
