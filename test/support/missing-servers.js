import { CHROMIUM, HAS_OPENSSL, HAS_POSTGRES, HAS_REDIS, PGVECTOR_BIN, VALKEY_BIN } from "./servers.js";

/** Runs once around the whole suite, to say what was skipped. */
export default function setUp() {
  const notes = [
    !HAS_REDIS && "The tests on Redis and Redis Cluster need redis-server: sudo apt install redis-server",
    !HAS_POSTGRES && "The tests on Postgres need postgres and initdb: sudo apt install postgresql",
    !HAS_OPENSSL && "The tests of TLS need openssl: sudo apt install openssl",
    !CHROMIUM && "The tests of the page need Chromium: sudo apt install chromium, or set CHROMIUM to its path",
  ].filter(Boolean);
  if (notes.length > 0 && process.env.THREADFOLD_NO_SKIPS)
    throw new Error(`No test may be skipped.\n${notes.join("\n")}`);
  if (!PGVECTOR_BIN) {
    // Debian 12 has no package of it, so it is required only where it has been named.
    if (process.env.PGVECTOR_BIN) throw new Error("PGVECTOR_BIN is not the bin folder of a Postgres with pgvector.");
    notes.push(
      "The tests on pgvector need it: install it, or set PGVECTOR_BIN to the bin folder of a Postgres with it",
    );
  }
  if (!VALKEY_BIN) {
    if (process.env.VALKEY_BIN) throw new Error("VALKEY_BIN is not a folder that has valkey-server.");
    notes.push("The tests on Valkey need valkey-server: install it, or set VALKEY_BIN to its folder");
  }
  return () => {
    for (const note of notes) console.warn(`Skipped. ${note}`);
  };
}
