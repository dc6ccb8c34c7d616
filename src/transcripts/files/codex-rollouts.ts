// When a thread is forked or reverted, Codex may start a rollout that only points to the earlier part in another.
import { readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { decompress } from "../decompress.js";
import type { Session } from "../logs/log-reader.js";
import { readTranscript } from "../read-transcript.js";
import type { AgentLog, Transcript } from "../transcript.js";
import { readBytes } from "./file-bytes.js";

const CODEX_HOME = /^(.*)[\\/](?:sessions[\\/]\d{4}[\\/]\d\d[\\/]\d\d|archived_sessions)$/;

/** A rollout's id ends its name. */
async function findRollout(id: string, near: string): Promise<string | undefined> {
  const home = CODEX_HOME.exec(dirname(near))?.[1];
  for (const folder of home ? [join(home, "sessions"), join(home, "archived_sessions")] : [dirname(near)]) {
    const names = await readdir(folder, { recursive: home !== undefined }).catch(() => []);
    const name = names.find((one) => one.replace(/\.zst$/, "").endsWith(`${id}.jsonl`));
    if (name) return join(folder, name);
  }
  return undefined;
}

interface Segment {
  readonly path: string;
  readonly bytes: number;
}

async function* readSegments(segments: readonly Segment[]): AsyncGenerator<Uint8Array> {
  for (let { path, bytes } of segments)
    for await (const chunk of decompress(readBytes(path))) {
      yield chunk.subarray(0, bytes);
      bytes -= chunk.length;
      if (bytes <= 0) break;
    }
}

/** Returns the rollout at `path` (already read as `own`), with the earlier rollouts that it continues put in front. */
export async function withEarlierRollouts(own: Transcript, { session }: AgentLog, path: string): Promise<Transcript> {
  const segments: Segment[] = [{ path, bytes: Number.POSITIVE_INFINITY }];
  const warnings: string[] = [];
  for (let base: Session["base"] = session.base; base; ) {
    const found = await findRollout(base.rolloutId, path);
    if (!found || segments.some((segment) => segment.path === found)) {
      warnings.push(
        `its start is in the rollout ${base.rolloutId}, which was not found, so those messages are missing`,
      );
      break;
    }
    const segment: Segment = { path: found, bytes: base.bytes };
    segments.unshift(segment);
    base = (await readTranscript(readSegments([segment]))).agentLog?.session.base;
  }
  const whole = segments.length > 1 ? await readTranscript(readSegments(segments)) : own;
  return {
    ...whole,
    agentLog: whole.agentLog && { ...whole.agentLog, session },
    warnings: [...whole.warnings, ...warnings],
  };
}
