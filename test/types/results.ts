// A package that is built on threadfold declares these types, so each must have a name that it can import.
import { type Memory, openMemory, type Thread } from "threadfold";
import { getDiscussion } from "threadfold/continuation";
import { startCall } from "threadfold/voice";

export const open = () => openMemory();
export const list = (memory: Memory) => memory.listThreads();
export const append = (thread: Thread) => thread.append([]);
export const recall = (thread: Thread) => thread.recall("#1");
export const messages = (thread: Thread) => thread.messages();
export const pending = async (thread: Thread) => (await thread.info()).pendingCalls;
export const turns = async (memory: Memory) => (await getDiscussion(memory, "id"))?.turns;
export const call = () => startCall();
