# A chat in Python, on OpenAI's own client. Only its base URL is threadfold's.
#
#   pip install openai
#   threadfold serve --upstream https://api.openai.com --budget 32k
#   OPENAI_API_KEY=... python examples/python-chat.py
import os
import sys

import openai

proxy = os.environ.get("THREADFOLD_URL", "http://127.0.0.1:7878")
# Under /threads/ID/ the conversation is stored too, and shown on the proxy's page.
client = openai.OpenAI(base_url=f"{proxy}/threads/python-chat/v1")

messages = []
print("Type a message on each line. Ctrl-D ends the chat.")
for line in filter(str.strip, sys.stdin):
    # Send the whole history, however long it grows. The model gets what fits.
    messages.append({"role": "user", "content": line.strip()})
    try:
        stream = client.chat.completions.create(model=os.environ.get("MODEL", "gpt-5"), messages=messages, stream=True)
    except openai.APIError as error:
        sys.exit(error.message)
    reply = ""
    for chunk in stream:
        text = (chunk.choices[0].delta.content or "") if chunk.choices else ""
        print(text, end="", flush=True)
        reply += text
    print()
    messages.append({"role": "assistant", "content": reply})
