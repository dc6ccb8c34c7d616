import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { chatServer, completion, refusal } from "../support/chat-server.js";
import { file, folder, threadfold } from "../support/command.js";
import { turns } from "../support/summaries.js";

describe("threadfold compact", () => {
  async function imported() {
    const store = ["--store", `sqlite:${join(folder(), "threads.db")}`];
    await threadfold(["import", "-", "--id", "t", "--budget", "20k", ...store], JSON.stringify(turns(14)));
    return (...args) => threadfold([...args, ...store]);
  }

  it("tries a strategy, archives and summarizes", async () => {
    const [run, workspace] = [await imported(), folder()];
    const { baseUrl, requests } = await chatServer(() => completion("- Done.\u001b[2J"));
    expect((await run("compact", "t", "--dry-run")).stderr).toMatch(/dry run\n {2}9 turns folded/);
    const archived = await run("compact", "t", "--strategy", "archive", "--workspace", workspace, "--json");
    expect(JSON.parse(archived.stdout)).toMatchObject({ turnsRemoved: 4, summaryWritten: true });
    expect(readdirSync(join(workspace, "daily"))).toHaveLength(1);

    const summarizer = ["--summarizer-url", baseUrl, "--summarizer-model", "gpt-4o"];
    expect(
      await run(
        "compact",
        "t",
        "--keep-recent",
        "2",
        "--focus",
        "rivers",
        "--workspace",
        file("not a folder", ""),
        ...summarizer,
      ),
    ).toMatchObject({
      code: 0,
      stdout: "- Done.\\u001b[2J\n",
      stderr: expect.stringMatching(
        /warning: .*daily[\s\S]*8 turns folded\n {2}#1-24 summarized, from 800 tokens \(\$0\.00/,
      ),
    });
    expect(requests[0].body.messages[1].content).toMatch(/rivers$/);
    expect((await run("show", "t", "--is-summary")).stdout).toMatch(/^#1-24 .* summary +- Done/);
  });

  it("exits 1 when the summarizer fails, and 2 when there is none", async () => {
    const run = await imported();
    const { baseUrl } = await chatServer(() => refusal(401, "No key"));
    expect(await run("compact", "t", "--summarizer-url", baseUrl, "--summarizer-model", "m")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("No key"),
    });
    for (const strategy of ["summarize", "archive"])
      expect((await run("compact", "t", "--strategy", strategy)).code).toBe(2);
  });
});
