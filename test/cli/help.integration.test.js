import { join } from "node:path";
import { expect, it } from "vitest";
import { folder, threadfold } from "../support/command.js";

/** The help of the command at `path`, and of every command under it. */
async function readHelp(path = []) {
  const { stdout } = await threadfold([...path, "--help"]);
  const [, commands = ""] = /^(?:Files|Commands):$(.*)/ms.exec(stdout) ?? [];
  const all = [{ name: path.join(" "), text: stdout }];
  for (const name of commands.match(/(?<=^ {2})(?!help)[a-z]+/gm) ?? []) all.push(...(await readHelp([...path, name])));
  return all;
}

it("shows examples for every command, which use only flags that the command has", async () => {
  const pages = await readHelp();
  expect(pages.map(({ name }) => name)).toEqual(expect.arrayContaining(["fit", "mcp", "snapshot diff", "values set"]));
  for (const { name, text } of pages) {
    const examples = text.match(/(?<=^ {2}\$ threadfold ).*/gm) ?? [];
    expect(examples, name).not.toEqual([]);
    for (const example of examples) {
      const own = pages.findLast((page) => page.name && `${example} `.startsWith(`${page.name} `));
      expect(own?.name.startsWith(name), example).toBe(true);
      for (const flag of example.split(" -- ")[0].match(/--[\w-]+/g) ?? []) expect(own.text).toContain(`\n  ${flag} `);
    }
  }
});

it.each([
  [["snapshot", "diff", "work"], /missing required argument.*\nFor usage .* threadfold snapshot diff --help/],
  [["values", "sett", "a", "b"], /unknown command 'sett'\. Use list, get, set or delete/],
  [["count", "test"], /test: It is a folder\..*threadfold import/],
  [["show", "package.json"], /takes a thread's id, not a path\..*threadfold import/],
])("answers the mistake %j with its remedy", async (args, message) => {
  const store = args[0] === "show" ? ["--store", "memory:"] : [];
  expect((await threadfold([...args, ...store])).stderr).toMatch(message);
});

it("names the project when only that project has no threads", async () => {
  const store = ["--store", `sqlite:${join(folder(), "threads.db")}`];
  await threadfold(["import", "-", ...store], '[{"role": "user", "content": "Hello."}]');
  expect((await threadfold(["threads", "--project", "shop", ...store])).stderr).toMatch(
    /no threads in the project "shop"/,
  );
});
