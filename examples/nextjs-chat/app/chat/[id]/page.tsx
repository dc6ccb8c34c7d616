import { chatStore } from "threadfold/ai-sdk";
import { getMemory } from "@/lib/memory";
import { Chat } from "./chat";

export default async function ChatPage({ params }: { params: Promise<{ id: string }> }) {
  const { id } = await params;
  return <Chat id={id} saved={await chatStore(await getMemory()).load(id)} />;
}
