"""Each provider's official client, behind one interface. A reply goes back into the history as the client returned it."""
import json

import anthropic
import openai
from google import genai
from google.genai import errors, types

TOOL = {"name": "read_page", "description": "Reads one page."}
SCHEMA = {"type": "object", "properties": {"page": {"type": "integer"}}, "required": ["page"]}


def error_class(sdk, status):
    by_status = {400: sdk.BadRequestError, 401: sdk.AuthenticationError, 403: sdk.PermissionDeniedError}
    return sdk.InternalServerError if status >= 500 else by_status.get(status, sdk.APIStatusError)


class OpenAIChat:
    def __init__(self, url, headers):
        self.client = openai.OpenAI(base_url=f"{url}/v1", api_key="test", default_headers=headers, max_retries=0)
        self.history = []

    def say(self, text):
        self.history.append({"role": "user", "content": text})

    def step(self, streams, system, run_tool):
        """Calls the model once. Returns its text, or None if it called the tool."""
        request = {
            "model": "gpt-4.1",
            "messages": [{"role": "system", "content": system}, *self.history],
            "tools": [{"type": "function", "function": {**TOOL, "parameters": SCHEMA}}],
        }
        if streams:
            with self.client.chat.completions.stream(**request) as stream:
                reply = stream.get_final_completion()
        else:
            reply = self.client.chat.completions.create(**request)
        message = reply.choices[0].message
        self.history.append(message)
        for call in message.tool_calls or []:
            output = run_tool(**json.loads(call.function.arguments))
            self.history.append({"role": "tool", "tool_call_id": call.id, "content": output})
        return None if message.tool_calls else message.content

    def list_models(self):
        self.client.models.list()

    def read_error(self, error, status):
        assert isinstance(error, error_class(openai, status)), repr(error)
        return error.status_code, error.body["message"]


class OpenAIResponses(OpenAIChat):
    def step(self, streams, system, run_tool):
        tools = [{"type": "function", **TOOL, "parameters": SCHEMA}]
        request = {"model": "gpt-4.1", "instructions": system, "input": self.history, "tools": tools, "store": False}
        if streams:
            with self.client.responses.stream(**request) as stream:
                reply = stream.get_final_response()
        else:
            reply = self.client.responses.create(**request)
        self.history += reply.output
        calls = [item for item in reply.output if item.type == "function_call"]
        for call in calls:
            output = run_tool(**json.loads(call.arguments))
            self.history.append({"type": "function_call_output", "call_id": call.call_id, "output": output})
        return None if calls else reply.output_text


class Anthropic(OpenAIChat):
    def __init__(self, url, headers):
        self.client = anthropic.Anthropic(base_url=url, api_key="test", default_headers=headers, max_retries=0)
        self.history = []

    def step(self, streams, system, run_tool):
        tools = [{**TOOL, "input_schema": SCHEMA}]
        request = {"model": "claude-opus-4-8", "max_tokens": 200, "system": system, "messages": self.history, "tools": tools}
        if streams:
            with self.client.messages.stream(**request) as stream:
                reply = stream.get_final_message()
        else:
            reply = self.client.messages.create(**request)
        self.history.append({"role": "assistant", "content": reply.content})
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return reply.content[0].text
        self.say([{"type": "tool_result", "tool_use_id": call.id, "content": run_tool(**call.input)} for call in calls])
        return None

    def read_error(self, error, status):
        assert isinstance(error, error_class(anthropic, status)), repr(error)
        assert error.body["type"] == "error", error.body
        return error.status_code, error.body["error"]["message"]


class Google:
    def __init__(self, url, headers):
        options = types.HttpOptions(base_url=url, headers=headers, retry_options=types.HttpRetryOptions(attempts=1))
        self.client = genai.Client(vertexai=False, api_key="test", http_options=options)
        self.history = []

    def say(self, text):
        self.history.append(types.UserContent(text))

    def step(self, streams, system, run_tool):
        tool = types.Tool(function_declarations=[{**TOOL, "parameters_json_schema": SCHEMA}])
        config = types.GenerateContentConfig(system_instruction=system, tools=[tool])
        request = {"model": "gemini-2.5-flash", "contents": self.history, "config": config}
        models = self.client.models
        chunks = list(models.generate_content_stream(**request)) if streams else [models.generate_content(**request)]
        # As the client's own chats do, this keeps each chunk as a message.
        self.history += [chunk.candidates[0].content for chunk in chunks]
        calls = [call for chunk in chunks for call in chunk.function_calls or []]
        if not calls:
            return "".join(chunk.text for chunk in chunks)
        answer = types.Part.from_function_response
        self.say([answer(name=call.name, response={"output": run_tool(**call.args)}) for call in calls])
        return None

    def list_models(self):
        self.client.models.list()

    def read_error(self, error, status):
        assert isinstance(error, errors.ClientError if status < 500 else errors.ServerError), repr(error)
        return error.code, error.message


CLIENTS = [OpenAIChat, OpenAIResponses, Anthropic, Google]
