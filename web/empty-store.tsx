import { useAnswer } from "./api.js";
import { Await, Card } from "./parts.js";

function Step({ text, command }: { text: string; command: string }) {
  return (
    <li>
      {text}
      <pre class="command">{command}</pre>
    </li>
  );
}

/** The commands that would fill the store that is served. */
export function EmptyStore() {
  return (
    <Card title="There are no threads here yet">
      <Await fetched={useAnswer("store", {})}>
        {({ address, flag, isShared, isProxy }) => (
          <>
            <ul class="advice">
              {isProxy && (
                <Step
                  text="Give your client this base URL, with an ID for each conversation, or send an x-threadfold-thread header. Requests with no ID are fitted, but not stored."
                  command={`${location.origin}/threads/ID/v1`}
                />
              )}
              {isShared ? (
                <>
                  <Step text="Import your coding agents' logs:" command={`threadfold import claude codex${flag}`} />
                  <Step text="Import a saved conversation:" command={`threadfold import FILE${flag}`} />
                  <Step text="Run a coding agent through threadfold:" command={`threadfold run${flag} -- claude`} />
                  {!isProxy && (
                    <Step
                      text="Serve a proxy in place of this page, and name each conversation with an x-threadfold-thread header:"
                      command={`threadfold serve --upstream https://api.openai.com${flag}`}
                    />
                  )}
                  {address && (
                    <Step
                      text="Open the store in your program:"
                      command={`await openMemory(${JSON.stringify(address)})`}
                    />
                  )}
                </>
              ) : (
                <Step
                  text="This store is in the server's memory, so no other command can add to it. To share a store, keep it in a file:"
                  command="threadfold serve --store sqlite:chat.db"
                />
              )}
            </ul>
            {isShared && (
              <p class="quiet">
                {address === undefined && !isProxy
                  ? "If the first of these creates the default store, start serve again to see it."
                  : "Threads show here as they are stored."}
                {address?.includes("PASSWORD") && " Put the store's password in place of PASSWORD."}
              </p>
            )}
          </>
        )}
      </Await>
    </Card>
  );
}
