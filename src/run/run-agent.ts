import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { builtFile } from "../server/built-file.js";
import type { FinishedCall } from "../server/proxy/proxy.js";
import { isMemoryStore, toAbsoluteAddress } from "../server/store-address.js";
import type { Agent, RecallServer } from "./agents/agent.js";
import { findAgent } from "./agents/find-agent.js";
import { type ExitStatus, runChild } from "./child-process.js";
import { type GatewayOptions, withGateway } from "./gateway.js";
import { bypassHttpProxy } from "./http-proxy.js";
import { type Call, toCall } from "./savings.js";

interface RunOptions extends Pick<GatewayOptions, "memory" | "fitters" | "warn"> {
  readonly command: string;
  readonly args: readonly string[];
  /** The address at which `memory` was opened. */
  readonly store: string;
  /** Is called just before the agent takes the terminal. */
  onStart(title: string, upstream: URL | undefined): void;
}

interface FinishedRun extends Pick<Agent, "compactsAt"> {
  readonly exitStatus: ExitStatus;
  readonly calls: readonly Call[];
}

/**
 * The address goes in the environment, because it may hold a password. It is absolute, because an agent may start the
 * server in another folder.
 */
function describeRecallServer(store: string, project: string): RecallServer | undefined {
  if (isMemoryStore(store)) return undefined;
  const args = [builtFile("cli/main.js"), "mcp", "--project", project];
  return { command: process.execPath, args, env: { THREADFOLD_STORE: toAbsoluteAddress(store) } };
}

/** Such as `aider-20270131-142501-7431`, by the time in UTC and the process. */
const nameThread = (name: string): string =>
  `${name.replace(/[^\w.-]+/g, "-")}-${new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}-${process.pid}`;

/** Runs an agent to its end, with its model calls fitted and stored in the working folder's project. */
export async function runAgent({ command, args, store, onStart, ...fitting }: RunOptions): Promise<FinishedRun> {
  const { agent, name, ...commandLine } = findAgent(command, args);
  const folder = realpathSync(".");
  const calls: Call[] = [];
  const options = {
    ...fitting,
    owner: { project: folder, thread: nameThread(name) },
    onCall: (call: FinishedCall) => void calls.push(toCall(call)),
  };
  const exitStatus = await withGateway(options, async (gateway) => {
    let privateFolder: string | undefined;
    const writePrivateFile = (file: string, text: string): string => {
      privateFolder ??= mkdtempSync(join(tmpdir(), "threadfold-run-"));
      writeFileSync(join(privateFolder, file), text, { mode: 0o600 });
      return join(privateFolder, file);
    };
    try {
      const { env } = process;
      const recall = describeRecallServer(store, folder);
      const launch = agent.prepare({
        ...commandLine,
        env,
        folder,
        gateway,
        recall,
        writePrivateFile,
        warn: fitting.warn,
      });
      onStart(agent.title, launch.upstream);
      const all = [...commandLine.launcher.slice(1), ...launch.args];
      return await runChild(command, all, { ...env, ...bypassHttpProxy(env), ...launch.env });
    } finally {
      if (privateFolder) rmSync(privateFolder, { recursive: true, force: true });
    }
  });
  return { exitStatus, calls, compactsAt: agent.compactsAt };
}
