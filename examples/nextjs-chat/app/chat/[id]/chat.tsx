"use client";

import { useChat } from "@ai-sdk/react";
import type { UIMessage } from "ai";
import { useEffect, useState } from "react";

const textOf = ({ parts }: UIMessage) => parts.map((part) => (part.type === "text" ? part.text : "")).join("");

export function Chat({ id, saved }: { id: string; saved: UIMessage[] }) {
  const { messages, sendMessage, regenerate, status, error } = useChat({ id, messages: saved });
  const [isLive, setIsLive] = useState(false);
  useEffect(() => setIsLive(true), []);
  const canSend = isLive && (status === "ready" || status === "error");

  return (
    <main>
      <a href="/">New chat</a>
      <ol>
        {messages.map((message) => (
          <li key={message.id} className={message.role}>
            {textOf(message)}
          </li>
        ))}
      </ol>
      {error && (
        <p role="alert">
          There was no reply. The server's log says why.{" "}
          <button type="button" onClick={() => regenerate()}>
            Try again
          </button>
        </p>
      )}
      <form
        onSubmit={(event) => {
          event.preventDefault();
          sendMessage({ text: String(new FormData(event.currentTarget).get("text")) });
          event.currentTarget.reset();
        }}
      >
        <input name="text" aria-label="Message" placeholder="Say something" autoComplete="off" required />
        <button type="submit" disabled={!canSend}>
          Send
        </button>
      </form>
    </main>
  );
}
