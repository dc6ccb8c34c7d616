import { ThreadfoldError } from "../core/errors.js";
import { isObject } from "../core/json.js";
import { quoted } from "../core/text.js";
import { measure } from "../core/values.js";
import { unexpected } from "../formats/expect.js";
import { checkText } from "../log/check-fields.js";
import { decode, encode } from "../log/encoding.js";
import { scrubStore } from "../stores/purge.js";
import type { Store } from "../stores/store.js";
import { storeKey, textOfKey } from "../stores/store-key.js";
import type { Sessions } from "./sessions.js";

/** One of a project's stored values. */
export interface ValueEntry {
  /** The key that it was stored under. */
  key: string;
  /** The value, parsed from JSON. */
  value: unknown;
}

/**
 * JSON values that the threads of one project share, under string keys. They never expire. Any method throws
 * `store_unavailable` during an outage.
 */
export interface Values {
  /**
   * Returns the value stored under `key`, or `undefined` if there is none. The value is not checked against `T`.
   *
   * @throws {ThreadfoldError} `store_damaged` if the stored value cannot be read.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const values = memory.values("erika");
   * await values.set("language", "de");
   * console.log(await values.get<string>("language"), await values.get("currency"));
   * ```
   * ```text
   * de undefined
   * ```
   */
  get<T = unknown>(key: string): Promise<T | undefined>;
  /**
   * Returns the value stored under `key`, or `fallback` if there is none. The value is not checked against `T`.
   *
   * @throws {ThreadfoldError} `store_damaged` if the stored value cannot be read.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const values = memory.values("erika");
   * console.log(await values.get("currency", "EUR"));
   * ```
   * ```text
   * EUR
   * ```
   */
  get<T>(key: string, fallback: T): Promise<T>;
  /**
   * Stores `value` under `key`, replacing any value that was there.
   *
   * @throws {ThreadfoldError} `invalid_input` for a value that JSON cannot hold, such as `undefined` or a `Map`.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const values = memory.values("erika");
   * await values.set("preferences", { seat: "aisle" });
   * console.log(await values.get("preferences"));
   * ```
   * ```text
   * { seat: 'aisle' }
   * ```
   */
  set(key: string, value: unknown): Promise<void>;
  /**
   * Deletes the value stored under `key`, and returns whether there was one.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const values = memory.values("erika");
   * await values.set("language", "de");
   * console.log(await values.delete("language"), await values.delete("language"));
   * ```
   * ```text
   * true false
   * ```
   */
  delete(key: string): Promise<boolean>;
  /**
   * Returns all of the project's values, sorted by key.
   *
   * @throws {ThreadfoldError} `store_damaged` if a stored value cannot be read.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const values = memory.values("erika");
   * await values.set("seat", "aisle");
   * await values.set("language", "de");
   * console.log(await values.list());
   * ```
   * ```text
   * [ { key: 'language', value: 'de' }, { key: 'seat', value: 'aisle' } ]
   * ```
   */
  list(): Promise<ValueEntry[]>;
}

function parse(text: string, key: string): ValueEntry {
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
  throw new ThreadfoldError(
    "invalid_input",
    "The value holds a Map or a Set, which JSON cannot store. Convert it to an array.",
  );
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
      if (!isJson)
        throw unexpected(value, "The value", "Pass a value that JSON can hold, or call delete to remove the key.");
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
