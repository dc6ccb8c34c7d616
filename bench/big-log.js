// Usage: node bench/big-log.js
import { spawnSync } from "node:child_process";
import { closeSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { report, time } from "./measure.js";
import { scratchFolder } from "./scratch-folder.js";
import { agentSteps } from "./workload.js";

const COMMAND = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const PRINT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';

/** A Claude Code log with no bookkeeping, so that nearly all of it is history. */
function writeLog(path, megabytes) {
  const file = openSync(path, "w");
  let [bytes, count] = [0, 0];
  const add = (type, content) => {
    const message = {
      role: type,
      content,
      ...(type === "assistant" && { id: `msg_${count}`, model: "claude-sonnet-4-5" }),
    };
    bytes += writeSync(
      file,
      `${JSON.stringify({ parentUuid: count ? `u${count - 1}` : null, uuid: `u${count++}`, type, message })}\n`,
    );
  };
  for (const { user, name, input, output } of agentSteps()) {
    if (bytes >= megabytes * 1e6) break;
    const id = `toolu_${count}`;
    if (user) add("user", user);
    else {
      add("assistant", [{ type: "tool_use", id, name, input }]);
      add("user", [{ type: "tool_result", tool_use_id: id, content: output }]);
    }
  }
  closeSync(file);
}

async function fitLog(folder, megabytes) {
  const path = join(folder, `${megabytes}.jsonl`);
  writeLog(path, megabytes);
  let run;
  const ms = await time(() => {
    run = spawnSync(process.execPath, ["--import", PRINT_PEAK, COMMAND, "fit", path, "--budget", "32k"], {
      encoding: "utf8",
    });
  });
  if (run.status !== 0) throw new Error(run.stderr);
  return { seconds: ms / 1000, peakMb: Number(/peak (\d+)/.exec(run.stderr)[1]) / 1024 };
}

const folder = scratchFolder();
const [small, large] = [await fitLog(folder, 10), await fitLog(folder, 100)];
report("Peak memory for a 100 MB log, in MB", large.peakMb, 1000);
report(
  "Ten times the log, times the time",
  large.seconds / small.seconds,
  12,
  `${small.seconds.toFixed(1)} s and ${large.seconds.toFixed(1)} s`,
);
