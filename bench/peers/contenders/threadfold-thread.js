import { openMemory } from "../../../dist/index.js";

export async function open({ tools, budget, timed }) {
  const memory = await openMemory("memory:");
  const thread = await memory.createThread({ budget, ...(tools && { body: { tools } }) });
  const next = (added) =>
    timed(async () => {
      await thread.append(added);
      return (await thread.context()).request.messages;
    });
  async function save() {
    const { tip } = (await thread.branches()).find(({ isCurrent }) => isCurrent);
    return () => thread.rewind(tip);
  }
  return { next, save };
}
