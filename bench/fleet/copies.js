import { fork } from "node:child_process";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { cpuMsOf } from "./stores.js";

const COMMAND = new URL("../../dist/cli/main.js", import.meta.url);
const PROBE = new URL("heap-probe.js", import.meta.url);
const BUDGET = "32000";

/** One `threadfold serve`. `port` is undefined while it is down. */
export class Copy {
  #flags;
  #child;
  #agent = new Agent({ keepAlive: true });
  /** How many replies it could not store. Their clients' next requests bring them again. */
  unstoredReplies = 0;

  constructor(store, upstream) {
    this.#flags = ["serve", "--store", store, "--upstream", upstream, "--budget", BUDGET, "--port", "0"];
  }

  async start() {
    this.#child = fork(COMMAND, this.#flags, {
      execArgv: ["--import", PROBE.href],
      env: { NODE_OPTIONS: "--expose-gc" },
      stdio: ["ignore", "inherit", "pipe", "ipc"],
    });
    this.port = await new Promise((resolve, reject) => {
      const lines = [];
      this.#child.once("close", () => reject(new Error(`A copy did not start:\n${lines.join("\n")}`)));
      createInterface(this.#child.stderr).on("line", (line) => {
        const [, port] = /^Fitting requests at http:\S+:(\d+)/.exec(line) ?? [];
        if (port) resolve(Number(port));
        if (line.includes("A reply was not stored")) this.unstoredReplies++;
        lines.push(line);
      });
    });
  }

  async kill() {
    this.port = undefined;
    if (this.#child?.kill("SIGKILL")) await once(this.#child, "exit");
  }

  /** The status is 0 if the connection failed. */
  async post(thread, body) {
    const path = `/threads/${thread}/v1/chat/completions`;
    const headers = { "content-type": "application/json", authorization: "Bearer dummy" };
    const options = { host: "127.0.0.1", port: this.port, method: "POST", path, headers, agent: this.#agent };
    try {
      const [response] = await once(
        request(options)
          .on("error", () => {})
          .end(body),
        "response",
      );
      return { status: response.statusCode, text: await text(response) };
    } catch (error) {
      return { status: 0, text: error.message };
    }
  }

  cpuMs() {
    return cpuMsOf([this.#child.pid]);
  }

  async memory() {
    this.#child.send("measure");
    return (await once(this.#child, "message"))[0];
  }
}
