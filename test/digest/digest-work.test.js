import { describe, expect, it } from "vitest";
import { folded, times, work } from "../support/digests.js";
import { call } from "../support/speak.js";
import { chatter } from "../support/texts.js";

const start = { user: "Move the shipping rates into the database." };
const sectionAfter = async (title, steps, last = []) =>
  (await folded([start, ...steps, ...work(20), ...last])).section(title);
const openAfter = (...steps) => sectionAfter("Still open", steps);
const actionsAfter = (...steps) => sectionAfter("Actions already taken", steps);
const run = (command, output, more) => call("sh", { command, ...more }, output);

describe("to-do items", () => {
  const items = ["Export the tariffs", "Load them", "Drop the old file"];

  it.each([
    ["TodoWrite", (states) => ({ todos: items.map((content, at) => ({ content, status: states[at] })) })],
    ["update_plan", (states) => ({ plan: items.map((step, at) => ({ step, status: states[at] })) })],
    ["merken", (states) => ({ punkte: items.map((title, at) => ({ title, state: states[at] })) })],
    [
      "update_todo_list",
      (states) => ({
        todos: items
          .map((text, at) => `[${{ completed: "x", in_progress: "-" }[states[at]] ?? " "}] ${text}`)
          .join("\n"),
      }),
    ],
  ])("are those of the latest list that are not done: %s", async (name, input) => {
    const open = await openAfter(
      call(name, input(["in_progress", "pending", "pending"]), "ok"),
      call(name, input(["completed", "in_progress", "pending"]), "ok"),
    );
    expect(open).toBe("#4 to-do (started): Load them\n#4 to-do: Drop the old file");
  });

  it("are followed one by one, where a call makes or changes one", async () => {
    const made = items.map((subject, at) => call("TaskCreate", { subject }, `Task #${at + 1} created`));
    const open = await openAfter(
      ...made,
      call("TaskUpdate", { taskId: "1", status: "completed" }, "ok"),
      call("TaskUpdate", { taskId: "2", status: "in_progress" }, "ok"),
    );
    expect(open).toBe("#10 to-do (started): Load them\n#6 to-do: Drop the old file");
  });

  it("outlast a call with an empty list of something else", async () => {
    const made = call("TaskCreate", { subject: items[0] }, "Task #1 created");
    expect(await openAfter(made, call("TaskUpdate", { taskId: "1", addBlockedBy: [] }, "ok"))).toContain(items[0]);
  });

  it("are not listed once a list that is still in the request has replaced them", async () => {
    const list = (status) => call("todo", { todos: [{ content: items[0], status }] }, "ok");
    expect(await sectionAfter("Still open", [list("pending")])).toContain(items[0]);
    const { digest } = await folded([
      start,
      list("pending"),
      ...work(9),
      list("completed"),
      call("view", { path: "x" }, "x ".repeat(900)),
    ]);
    expect(digest).not.toContain("to-do");
  });
});

describe("work in the background", () => {
  it.each([
    [
      run("npm run dev", "Running in background with ID: b41c", { run_in_background: true }),
      call("KillShell", { shell_id: "b41c" }, "Killed."),
    ],
    [
      run("make all", "Chunk ID: 9a1\nProcess running with session ID 2161"),
      call("write_stdin", { session_id: 2161 }, "Process exited with code 0"),
    ],
    [
      call("start_export", { table: "rates" }, '{"job_id": "j-88", "status": "queued"}'),
      call("get_job", { id: "j-88" }, '{"status": "succeeded"}'),
    ],
    [
      run("make all", "Started with ID: b52", { background: true }),
      { user: "<task-notification>b52 completed</task-notification>" },
    ],
  ])("is open until it is seen to end: %#", async (started, ended) => {
    expect(await openAfter(started)).toMatch(/^#2 started, and not seen to end \(id (b41c|2161|j-88|b52)\): \S/);
    expect(await openAfter(started, ended)).toBe("");
  });

  it("is listed as failed if it does, and a merely slow command only until the user's next message", async () => {
    const started = run("npm run e2e", "ID: b41c", { run_in_background: true });
    expect(await openAfter(started, call("BashOutput", { id: "b41c" }, "<status>failed</status>"))).toContain(
      "later failed",
    );
    expect(
      await openAfter(
        run("make", "Process running with session ID 7"),
        { say: "Built." },
        { user: "Now the docs, please." },
      ),
    ).toBe("");
  });

  it("stays open while it is reported to be running", async () => {
    const started = run("npm run dev", "ID: b41c", { run_in_background: true });
    expect(
      await openAfter(started, call("BashOutput", { id: "b41c" }, "<status>running</status>\nbuild done")),
    ).toContain("npm run dev");
  });
});

describe("failures", () => {
  it("stand until the command passes", async () => {
    const failing = run("cd app && go test ./...", "ok a\n--- FAIL: TestParse\nExit code: 1");
    expect(await openAfter(failing)).toBe('#3 failed: go test ./... → "--- FAIL: TestParse"');
    expect(await openAfter(failing, run("go test ./...", "ok a\nExit code: 0"))).toBe("");
  });

  it("of one test stand when another passes, and of one payment when another is made", async () => {
    const failing = run("npm test -- tax", "1 failed\nExit code: 1");
    expect(await openAfter(failing, run("npm test -- invoice", "ok"))).toContain("npm test -- tax");
    expect(await openAfter(failing, run("npm test", "ok"))).toBe("");
    const pay = (to, output) => call("send_payment", { to }, output);
    expect(await openAfter(pay("ACME", '{"ok": false}'), pay("Globex", "Paid."))).toContain(
      "failed: send_payment ACME",
    );
  });

  it("do not include a call that the user stopped, which is no action either", async () => {
    const { digest } = await folded([
      start,
      run("git push", "Error: the command was rejected by the user"),
      ...work(20),
    ]);
    expect(digest).not.toMatch(/Still open|Actions already/);
  });

  it("include an action that was refused, which is then not listed as taken", async () => {
    const refused = call("charge_card", { cents: 500 }, "Error: the card was declined");
    expect(await openAfter(refused)).toBe('#3 failed: charge_card → "Error: the card was declined"');
    expect(await actionsAfter(refused)).toBe("");
  });
});

describe("actions", () => {
  it.each([
    [
      call("mcp__chat__postMessage", { channel: "#ops", text: "Rates move today." }, "ok"),
      '#2 called mcp__chat__postMessage(channel="#ops", text="Rates move today.") → "ok"',
    ],
    [
      call("refund_order", { order: "A7", cents: 1250 }, "Refund re_19 made"),
      '#2 called refund_order(order="A7", cents="1250") → "Refund re_19 made"',
    ],
    [
      call("send_payment", { file: "inv.pdf" }, '{"error":null}'),
      '#2 called send_payment(file="inv.pdf") → "{\\"error\\":null}"',
    ],
    [call("enviar_correo", { para: "ana@example.com" }, "Enviado."), '#2 called enviar_correo(para="ana@example.com")'],
    [
      run("git add -A && git commit -m 'Move rates'", "[main 3f9c2ab] Move rates\n 2 files changed"),
      '#2 ran git commit → "[main 3f9c2ab] Move rates"',
    ],
    [run("cd infra && terraform apply -auto-approve", "Apply complete!"), "#2 ran terraform apply -auto-approve"],
  ])("are listed: %#", async (step, line) => {
    expect(await actionsAfter(step)).toBe(line);
  });

  it("do not include look-ups, or commands that only mention one", async () => {
    const steps = [
      call("get_order", { id: "A7" }, "found"),
      run("git log --grep deploy", "none"),
      run("git push --dry-run", "ok"),
      run("npm test", "ok"),
      run("kubectl get deploy", "none"),
      call("order_status", { id: "A7" }, "in progress, id: 7"),
    ];
    expect(await actionsAfter(...steps)).toBe("");
  });

  it("are listed in a phone call's small room too, beside the ids that were looked up", async () => {
    const booking = Object.fromEntries(
      times(9, (at) => [`leg${at}`, `a long description of the ${at}th leg of the journey`]),
    );
    const steps = [
      call("get_user", { id: "ana" }, '{"card": "visa_4417"}'),
      call("book_flight", { user: "ana", ...booking }, "Booked."),
    ];
    const { digest } = await folded(
      [start, ...steps, { say: "It is booked." }, ...chatter(20), { user: "And a hotel?" }],
      { budget: 1000 },
    );
    expect(digest).toMatch(/called book_flight\(user="ana"[\s\S]*visa_4417/);
  });

  it("are counted where there is no room to list them", async () => {
    const [count, ...listed] = (
      await actionsAfter(...times(200, (at) => call("send_sms", { to: `+47 900 ${at}` }, "Sent.")))
    ).split("\n");
    expect(count).toBe(`… ${200 - listed.length} earlier actions not listed`);
    expect(listed.at(-1)).toContain("+47 900 199");
  });
});
