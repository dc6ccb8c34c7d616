import { ThreadfoldError } from "../core/errors.js";
import { isObject } from "../core/json.js";
import { quoted } from "../core/text.js";
import { measure } from "../core/values.js";
import { unexpected } from "../formats/expect.js";
import { decode, encode } from "../log/encoding.js";
import { checkText } from "../log/fields.js";
import { scrubStore } from "../stores/purge.js";
import type { Store } from "../stores/store.js";
import { storeKey, textOfKey } from "../stores/store-key.js";
import type { Sessions } from "./sessions.js";

/** JSON values that the threads of one project share, by any string. They never expire. */
export interface Values {
  /** `undefined` when there is none. `T` is not checked. */
  get<T = unknown>(key: string): Promise<T | undefined>;
  get<T>(key: string, fallback: T): Promise<T>;
  set(key: string, value: unknown): Promise<void>;
  /** Whether there was one. */
  delete(key: string): Promise<boolean>;
  /** In the order of their keys. */
  list(): Promise<{ key: string; value: unknown }[]>;
}

function parse(text: string, key: string): { key: string; value: unknown } {
  try {
    const record = decode(text);
    if (isObject(record) && typeof record.key === "string" && "value" in record)
      return { key: record.key, value: record.value };
    throw new Error("it has no key or no value");
  } catch (cause) {
    throw new ThreadfoldError("store_damaged", `The value ${quoted(key)} is damaged. Set it again, or delete it.`, {
      cause,
    });
  }
}

/** `JSON.stringify` would write each as `{}`. */
function rejectCollections(_: string, value: unknown): unknown {
  if (!(value instanceof Map || value instanceof Set)) return value;
  throw new ThreadfoldError("invalid_input", "The value holds a Map or a Set, which JSON cannot. Make it an array.");
}

export function openValues(store: Store, project: string, sessions: Sessions): Values {
  const place = (key: string) => [storeKey(project), storeKey(checkText(key, "The key"))] as const;

  function get<T>(key: string, fallback?: T): Promise<T>;
  async function get(key: string, fallback?: unknown): Promise<unknown> {
    const text = await sessions.aside(() => store.readValue(...place(key)));
    return text === undefined ? fallback : parse(text, key).value;
  }
  return {
    get,
    async set(key, value) {
      measure(value, "The value");
      const isJson =
        typeof value === "number" ? Number.isFinite(value) : JSON.stringify(value, rejectCollections) !== undefined;
      if (!isJson) throw unexpected(value, "The value", "Give one that JSON can hold, or use delete.");
      await sessions.aside(() => store.writeValue(...place(key), encode({ key, value })));
    },
    delete: (key) =>
      sessions.aside(async () => {
        const text = await store.readValue(...place(key));
        await store.writeValue(...place(key), undefined);
        await scrubStore(store);
        return text !== undefined;
      }),
    list: async () =>
      Array.from(await sessions.aside(() => store.listValues(storeKey(project))), ([key, text]) =>
        parse(text, textOfKey(key)),
      ).sort((a, b) => (a.key < b.key ? -1 : 1)),
  };
}
