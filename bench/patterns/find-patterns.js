import { readdirSync, readFileSync } from "node:fs";
import { parseAst } from "vite";
import { speak } from "../../test/support/speak.js";
import { importModules, MODULES } from "../modules.js";

const WEB = new URL("../../web/", import.meta.url);

/** The page is read from its source, because its bundle also holds the patterns of preact and uPlot. */
function sources() {
  const built = readdirSync(MODULES, { recursive: true }).filter((name) => name.endsWith(".js"));
  const page = readdirSync(WEB, { recursive: true }).filter((name) => /^(?!node_modules).*\.tsx?$/.test(name));
  return [
    ...built.map((name) => [name, new URL(name, MODULES)]),
    ...page.map((name) => [`web/${name}`, new URL(name, WEB)]),
  ];
}

function* nodesOf(node) {
  if (typeof node !== "object" || node === null) return;
  yield node;
  for (const child of Object.values(node)) yield* nodesOf(child);
}

/** The rules for ids are compiled only when a request for their provider is repaired. */
async function fitEach() {
  const { fit } = await importModules("index");
  const steps = [{ user: "Hi" }, { calls: [{ id: "a", name: "read", input: {}, output: "ok" }] }];
  for (const model of ["gpt-5", "devstral-small"])
    for (const to of ["openai-chat", "openai-responses", "anthropic"])
      await fit(speak("gemini", steps), { budget: 1000, model, to });
}

/** The digest's cues are compiled on first use, apart for plain ASCII and for other text. */
async function testEachCue() {
  const [{ cuesIn }, { CUE_WORDS }] = [await importModules("search/cues"), await importModules("search/cue-words")];
  for (const text of ["plain", "ä"]) for (const cue of Object.keys(CUE_WORDS.english)) cuesIn(text)(cue);
}

/** What the code hands to `new RegExp` while `files` load, and the place of each call. */
async function builtIn(files) {
  const [built, Real] = [[], RegExp];
  globalThis.RegExp = new Proxy(Real, {
    construct(_, args) {
      const regex = new Real(...args);
      const [, place] = new Error().stack.split("\n")[2].split(MODULES.href);
      if (place) built.push({ place: place.split(":", 2).join(":"), source: regex.source, flags: regex.flags });
      return regex;
    },
  });
  // These call `defusing` as they load.
  const users = ["digest/frame.js", "summaries/prompt.js", "mcp/prompt.js"];
  for (const file of [...files, ...users]) await import(new URL(file, MODULES));
  await fitEach();
  await testEachCue();
  globalThis.RegExp = Real;
  return built;
}

/** Every regular expression in the source, and the places that build one but were never seen to. */
export async function findPatterns() {
  const [literals, builders] = [[], []];
  for (const [file, url] of sources()) {
    const code = readFileSync(url, "utf8");
    const placeOf = ({ start }) => `${file}:${code.slice(0, start).split("\n").length}`;
    for (const node of nodesOf(parseAst(code, { lang: file.split(".").at(-1) }))) {
      if (node.regex)
        literals.push({ file, place: placeOf(node), source: node.regex.pattern, flags: node.regex.flags });
      if (node.callee?.name === "RegExp") builders.push({ file, place: placeOf(node) });
    }
  }
  const built = await builtIn(builders.map(({ file }) => file));
  // A piece of a larger pattern is never run alone. A literal with flags is no piece, because only its source would be used.
  const isPiece = ({ file, source, flags }) =>
    flags === "" && built.some((whole) => whole.place.startsWith(file) && whole.source.includes(source));
  const all = [...literals.filter((literal) => !isPiece(literal)), ...built];
  return {
    patterns: [...new Map(all.map((pattern) => [`${pattern.source}/${pattern.flags}`, pattern])).values()],
    unseen: builders.map(({ place }) => place).filter((place) => !built.some((one) => one.place === place)),
  };
}
