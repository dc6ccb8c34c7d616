// Targets for the files that the command reads: agents' logs, exports, archives, databases and agents' settings.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { SAMPLES } from "../agent-logs.js";
import { zip, zstd } from "../archives.js";
import { CLAUDE_SETTINGS, CODEX_CONFIG, COMPRESSED_LOG } from "../fuzz-seeds.js";
import { asText, flipBit, mutate, mutateBytes, mutateJsonText, mutateText } from "../mutate.js";
import { BUDGETS, inFolder } from "./checks.js";

const asLines = (records) => records.map((record) => asText(record)).join("\n");

function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

/** opencode's sample as the rows of its database, or the files of its earlier versions. */
function listOpencodeRows() {
  const [{ info, messages }] = SAMPLES.opencode;
  return {
    session: [
      {
        id: info.id,
        parent_id: null,
        directory: info.directory,
        title: info.title,
        revert: asText(info.revert),
        time_created: 1,
        time_updated: 2,
      },
    ],
    message: messages.map(({ info: { id, ...data } }, at) => ({
      id,
      session_id: info.id,
      time_created: at,
      data: asText(data),
    })),
    part: messages.flatMap(({ info: { id }, parts }) =>
      parts.map((part, at) => ({ id: `prt_${at}`, message_id: id, session_id: info.id, data: asText(part) })),
    ),
  };
}

export function fileTargets({ library, seeds, attempt, twoMemories, checkFitted, useThread }) {
  const { fit } = library;

  /** Imports a file as the command does, and says whether any conversation in it was stored. */
  async function importFile(path, random) {
    const { memory, elsewhere } = await twoMemories();
    const threads = [];
    async function importPart(part) {
      for await (const transcript of part.read()) {
        const options = { budget: 4000 };
        const { id, thread } = await library.importSession(memory, transcript, options);
        const again = transcript.agentLog?.session.id && (await library.importSession(memory, transcript, options));
        assert.ok(!again?.added, "a second import stored messages again");
        threads.push(thread);
        for (const subagent of library.listSubagents(transcript, id))
          await library.importSession(memory, subagent, options);
      }
    }
    await attempt(
      (async () => {
        for await (const part of library.readFileParts(path)) await attempt(importPart(part));
      })(),
    );
    for (const thread of threads) await useThread(thread, elsewhere, random);
    return threads.length > 0;
  }

  async function writeDatabase(path, random) {
    const { DatabaseSync } = await library.loadSqlite();
    const database = new DatabaseSync(path);
    database.exec("PRAGMA page_size = 512; PRAGMA synchronous = off; PRAGMA journal_mode = off");
    const sound = listOpencodeRows();
    const damaged = random.oneIn(3) ? sound : mutate(sound, random);
    const asColumn = (value) =>
      ["string", "number"].includes(typeof value) ? value : value == null ? null : asText(value);
    for (const [table, [first]] of Object.entries(sound)) {
      const columns = Object.keys(first);
      database.exec(`CREATE TABLE ${table} (${columns})`);
      const insert = database.prepare(`INSERT INTO ${table} VALUES (${columns.map(() => "?")})`);
      for (const row of [damaged?.[table]].flat()) insert.run(...columns.map((column) => asColumn(row?.[column])));
    }
    database.close();
    return damaged === sound ? write(path, mutateBytes(readFileSync(path), random)) : path;
  }

  function writeStorage(folder, random) {
    const { message, part } = listOpencodeRows();
    const files = [
      ["session/shop/ses_1.json", asText(SAMPLES.opencode[0].info)],
      ...message.map(({ id, data }) => [`message/ses_1/${id}.json`, asText({ id, ...JSON.parse(data) })]),
      ...part.map(({ id, message_id, data }) => [`part/${message_id}/${id}.json`, data]),
    ];
    const damaged = random.pick(files);
    damaged[1] = mutateJsonText(damaged[1], random);
    return files.map(([name, text]) => write(join(folder, "storage", name), text))[0];
  }

  return {
    async logs(random) {
      const records = random.pick(seeds("LOGS"));
      const damaged = random.oneIn(4) ? records : [mutate(records, random)].flat();
      const text = damaged.map((record) => asText(record, records.length === 1 ? 1 : 0)).join("\n");
      const encoding = random.oneIn(10) ? "utf16le" : "utf8";
      const whole = Buffer.from(`\ufeff${damaged === records ? mutateText(text, random) : text}`, encoding);
      const bytes = random.oneIn(8) ? flipBit(whole, random) : whole;
      const cut = random.below(bytes.length);
      const transcript = await attempt(library.readTranscript([bytes.subarray(0, cut), bytes.subarray(cut)]));
      if (!transcript) return false;
      const options = { format: transcript.log?.format, budget: random.pick(BUDGETS) };
      if (random.oneIn(2)) return checkFitted(fit(transcript.input, options));
      const { memory, elsewhere } = await twoMemories();
      const thread = await attempt(library.importTranscript(memory, transcript, options));
      if (thread) await useThread(thread, elsewhere, random);
      return thread;
    },

    /** Sessions, subagents and abandoned branches, which only a whole import reads. */
    imports: (random) =>
      inFolder((folder) => {
        const records = [mutate(random.pick(seeds("LOGS")), random)].flat();
        return importFile(write(join(folder, "log.jsonl"), asLines(records)), random);
      }),

    archives: (random) =>
      inFolder((folder) => {
        const [log, chats] = [asLines(random.pick(Object.values(SAMPLES))), asLines(SAMPLES.ChatGPT)];
        const exported = (text) => zip({ "conversations.json": text, "user.json": "{}", "logs/a.jsonl": log });
        const bytes = random.pick([
          () => mutateBytes(random.pick([gzipSync(log), zstd(log), COMPRESSED_LOG]), random),
          () => mutateBytes(exported(chats), random),
          () => exported(mutateJsonText(chats, random)),
          () => zip({ "conversations_1.zip": mutateBytes(exported(chats), random) }),
        ])();
        return importFile(write(join(folder, "export"), bytes), random);
      }),

    opencode: (random) =>
      inFolder(async (folder) => {
        const path = random.oneIn(4)
          ? writeStorage(folder, random)
          : await writeDatabase(join(folder, "opencode.db"), random);
        return importFile(path, random);
      }),

    /** Nothing is started or connected to. With a key and `exec`, Codex is not asked how it is logged in. */
    settings: (random) =>
      inFolder(async (folder) => {
        const isCodex = random.oneIn(2);
        const text = isCodex ? mutateText(CODEX_CONFIG, random) : mutateJsonText(asText(CLAUDE_SETTINGS), random);
        const names = isCodex
          ? ["config.toml"]
          : ["settings.json", ".claude.json", ".claude/settings.json", "given.json"];
        const path = write(join(folder, random.pick(names)), text);
        const override = mutateText(random.pick(CODEX_CONFIG.split("\n")), random);
        const flags = isCodex ? ["exec", "-c", override] : ["--settings", random.pick([path, text, "{}"])];
        const url = "http://gateway.invalid";
        const prepare = async () =>
          (isCodex ? library.codex : library.claudeCode).prepare({
            launcher: [join(folder, "no-such-agent")],
            args: flags,
            env: { CODEX_HOME: folder, CLAUDE_CONFIG_DIR: folder, CODEX_API_KEY: "key" },
            folder,
            gateway: { secret: "secret", openRoute: () => ({ secretUrl: url, publicUrl: url }) },
            writePrivateFile: (name) => name,
            warn() {},
          });
        const launch = await attempt(prepare());
        if (launch) assert.match(launch.upstream.protocol, /^https?:$/);
        return launch;
      }),
  };
}
