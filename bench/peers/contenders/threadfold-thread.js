import { openMemory } from "../../../dist/index.js";

export async function open({ tools, budget, timed }) {
  const memory = await openMemory("memory:");
  const thread = await memory.createThread({ budget, ...(tools && { body: { tools } }) });
  return (added) =>
    timed(async () => {
      await thread.append(added);
      return (await thread.context()).request.messages;
    });
}
