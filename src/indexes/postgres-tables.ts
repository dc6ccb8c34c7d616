// The tables of the search index. They are made when a thread first needs them, and may be dropped at any time.

/** An arbitrary advisory lock id. It makes two processes create the tables one at a time. */
const SETUP_LOCK = 0x54666c65;

/** It reads the catalog, because `to_regclass` may answer from a cache that is older than the lock. */
export const HAS_TABLES = `
  SELECT count(*) = 4 AS found FROM (
    SELECT relname, relnamespace FROM pg_class UNION ALL SELECT proname, pronamespace FROM pg_proc
  ) AS objects
  WHERE relnamespace = 'threadfold'::regnamespace
    AND relname IN ('search_threads', 'search_postings', 'search_postings_by_term', 'search_find')`;

const DROP_UNLESS_WHOLE = `
  PERFORM pg_advisory_xact_lock(${SETUP_LOCK});
  IF (${HAS_TABLES}) THEN RETURN; END IF;
  SET LOCAL lock_timeout = '2s';
  DROP TABLE IF EXISTS threadfold.search_postings, threadfold.search_threads;
  DROP FUNCTION IF EXISTS threadfold.search_find;`;

/** Drops what is left if some of the tables have gone. */
export const DROP_REMAINS = `DO $$ BEGIN ${DROP_UNLESS_WHOLE} END $$`;

/**
 * A row of `search_postings` has some terms of the batch that follows the seq `after`. The postings of `terms[n]` are
 * those from `ends[n] + 1` to `ends[n + 1]`. With a row for each message, a common word would visit most of the thread.
 *
 * GIN has no pending list here, because every lookup would scan it. The lookup is a function for the sake of its
 * settings: the planner takes a table that it has not analysed to be small, and would scan it once for each term.
 */
export const CREATE_TABLES = `DO $$ BEGIN ${DROP_UNLESS_WHOLE}
  CREATE TABLE threadfold.search_threads (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    thread text COLLATE "C" NOT NULL UNIQUE REFERENCES threadfold.threads ON DELETE CASCADE,
    stamp text NOT NULL, key text NOT NULL, through int NOT NULL, row_count int NOT NULL
  );
  CREATE TABLE threadfold.search_postings (
    number bigint NOT NULL REFERENCES threadfold.search_threads ON DELETE CASCADE,
    after int NOT NULL, terms bigint[] NOT NULL, ends int[] NOT NULL, postings int[] NOT NULL
  );
  CREATE INDEX ON threadfold.search_postings (number);
  CREATE INDEX search_postings_by_term ON threadfold.search_postings USING gin (terms) WITH (fastupdate = off);
  CREATE FUNCTION threadfold.search_find(wanted bigint[], last_posting int, most int) RETURNS json
  LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan
  AS $find$ BEGIN RETURN (
    SELECT json_agg(ARRAY(
      SELECT posting FROM (
        SELECT after, postings[ends[array_position(terms, term)] + 1 : ends[array_position(terms, term) + 1]] AS list
        FROM threadfold.search_postings WHERE terms @> ARRAY[term] ORDER BY after DESC
      ) AS batches, unnest(list) AS posting
      WHERE posting <= last_posting ORDER BY after DESC, posting DESC LIMIT most
    ) ORDER BY place) FROM unnest(wanted) WITH ORDINALITY AS asked (term, place)
  ); END $find$;
END $$`;
