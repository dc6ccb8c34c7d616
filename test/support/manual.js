// Reads the pages of the manual, and the programs in them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./command.js";

export const PAGES = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].concat(
  readdirSync(join(ROOT, "docs"), { recursive: true }).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
);

export const readPage = (page) => readFileSync(join(ROOT, page), "utf8");

const BLOCK = /^```(\w+)\n(.*?)^```/gms;
const OUTPUT = /^\s*```text\n(.*?\n)```/s;

export const withoutBlocks = (markdown) => markdown.replace(BLOCK, "");

/** Each fenced block. Its `output` is the `text` block that follows it with nothing between, if there is one. */
export function readBlocks(markdown) {
  return [...markdown.matchAll(BLOCK)].map(({ 0: whole, 1: language, 2: code, index }) => ({
    language,
    code,
    output: markdown.slice(index + whole.length).match(OUTPUT)?.[1],
  }));
}

/** Matches the whole of an output as the manual shows it, where `…` stands for any text. */
export function outputPattern(shown) {
  const pieces = shown.split("…").map((piece) => piece.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`^${pieces.join(".*")}$`, "s");
}

/** The environment in which a program's SDKs call the stand-in that `modelServer` started. */
export const standInEnv = ({ origin, baseURL }) => ({
  ...process.env,
  OPENAI_BASE_URL: baseURL,
  OPENAI_API_KEY: "test",
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  ANTHROPIC_BASE_URL: origin,
  ANTHROPIC_API_KEY: "test",
});
