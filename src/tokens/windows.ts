import { LRUCache } from "lru-cache";
import { bareName, readVersion } from "../formats/model-names.js";
import { type Catalog, loadCatalog } from "./catalog.js";
import { KNOWN_WINDOWS, MISTRAL } from "./known-windows.js";

type FoundWindow =
  | { readonly kind: "model"; readonly window: number }
  | { readonly kind: "inherited"; readonly window: number; readonly from: string };

/** The families whose names carry a version, each with the provider under which the catalog lists it. */
const FAMILIES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    gpt: "openai",
    o: "openai",
    claude: "anthropic",
    gemini: "google",
    grok: "x-ai",
    deepseek: "deepseek",
    kimi: "moonshotai",
    glm: "zhipuai",
    minimax: "minimax",
    nova: "aws",
  }),
);

/** Words that mark a variant with its own window, which is often much smaller than its family's. */
const VARIANTS = new Set([
  ...["chat", "search", "instruct", "spark", "cyber", "computer", "robotics", "embedding"],
  ...["image", "banana", "omni", "audio", "tts", "transcribe", "translate", "live", "realtime", "voice", "sonic"],
]);

const RELEASE_MARKS = /-(preview|latest|exp|\d{4}-\d\d-\d\d|\d{8}|\d\d-\d{4}|0\d-\d\d|00\d)(?=-|$)/g;

/**
 * Open-weight models are named by their size, as in `glm-4:9b`. Their window depends on how their server is configured.
 */
const OPEN_WEIGHTS = /[-:]\d{1,4}b\b/i;

interface ModelName {
  /** The name without its date, `-preview` or `-latest`. */
  readonly key: string;
  readonly family: string;
  readonly version: number | undefined;
  /** The words after the family name, such as `flash` and `lite`. The first is its tier. */
  readonly words: readonly string[];
  readonly variants: readonly string[];
}

interface KnownModel extends ModelName {
  readonly window: number;
}

function parseName(model: string): ModelName {
  const key = bareName(model).replace(RELEASE_MARKS, "");
  const [family = "", ...words] = key.match(/[a-z]+/g) ?? [];
  return { key, family, version: readVersion(key), words, variants: words.filter((word) => VARIANTS.has(word)) };
}

/**
 * Whether an entry that the catalog matched is for this model, and not for an earlier version or the full-size variant.
 */
function isEntryFor(name: ModelName, entry: ModelName): boolean {
  if (!FAMILIES.has(name.family) || name.version === undefined || entry.version === undefined) return true;
  return name.version === entry.version && name.variants.every((word) => entry.variants.includes(word));
}

function listFamily(family: string, catalog: Catalog): KnownModel[] {
  const providerId = FAMILIES.get(family);
  if (providerId === undefined) return [];
  const listed = catalog.listEntries(providerId).flatMap(({ id, context_window: window }) => {
    const name = parseName(id);
    return window === undefined || KNOWN_WINDOWS.has(name.key) ? [] : { ...name, window };
  });
  const ours = [...KNOWN_WINDOWS].map(([key, window]) => ({ ...parseName(key), window }));
  return [...listed, ...ours].filter((known) => known.family === family);
}

/** The newest known model of the same family and variant, and if possible the same tier, that is no newer than `name`. */
function findPredecessor(name: ModelName, catalog: Catalog): KnownModel | undefined {
  const isVariant = name.variants.length > 0;
  const relatives = listFamily(name.family, catalog).filter(({ variants, version }) =>
    isVariant
      ? variants.length > 0 && variants.every((word) => name.variants.includes(word))
      : variants.length === 0 && version !== undefined,
  );
  const isSameTier = ({ words }: ModelName): boolean => words[0] !== undefined && words[0] === name.words[0];
  const countShared = ({ words }: ModelName): number => words.filter((word) => name.words.includes(word)).length;
  const [nearest] = relatives
    .filter(({ version = 0 }) => version <= (name.version ?? Number.POSITIVE_INFINITY))
    .sort(
      (a, b) =>
        b.variants.length - a.variants.length ||
        Number(isSameTier(b)) - Number(isSameTier(a)) ||
        (b.version ?? 0) - (a.version ?? 0) ||
        countShared(b) - countShared(a) ||
        a.words.length - b.words.length ||
        a.window - b.window,
    );
  if (isVariant) return nearest ?? relatives.sort((a, b) => a.window - b.window)[0];
  // With no version, only an alias such as `gemini-flash-latest` certainly belongs to the family. `gpt-neo` does not.
  return nearest && (name.version !== undefined || isSameTier(nearest)) ? nearest : undefined;
}

async function lookUpWindow(model: string): Promise<FoundWindow | undefined> {
  const name = parseName(model);
  // Claude Code asks for the larger window in this way.
  if (name.family === "claude" && /\[1m\]$/i.test(model)) return { kind: "model", window: 1_000_000 };
  const catalog = await loadCatalog();
  const window =
    KNOWN_WINDOWS.get(name.key) ??
    catalog.findEntries(model).find(({ id, context_window }) => context_window && isEntryFor(name, parseName(id)))
      ?.context_window ??
    (MISTRAL.names.test(name.key) ? MISTRAL.window : undefined);
  if (window !== undefined) return { kind: "model", window };
  const predecessor = OPEN_WEIGHTS.test(model) ? undefined : findPredecessor(name, catalog);
  return predecessor && { kind: "inherited", window: predecessor.window, from: predecessor.key };
}

const found = new LRUCache<string, Promise<FoundWindow | undefined>>({ max: 100, memoMethod: lookUpWindow });

/** The context window of `model`, or of the model that it inherits from. `undefined` if neither is known. */
export const findWindow = (model: string): Promise<FoundWindow | undefined> => found.memo(model);
