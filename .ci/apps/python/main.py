"""Drives the proxies that index.js has started. Prints the ids of the threads that it made."""
import json
import re
import sys

from clients import CLIENTS

GIVEN = json.loads(sys.argv[1])
TOKEN = {"x-threadfold-token": GIVEN["token"]}
PAGES = GIVEN["pages"]
MEGABYTES = "word " * 2_000_000


def read_page(page):
    return f"Page {page}\n" + " ".join(f"harbor{page * at % 97} lantern" for at in range(150))


def converse(client, streams):
    """Two turns, of which the first reads more than fits."""
    client.say(GIVEN["task"])
    replies = [client.step(streams, "Be thorough.", read_page) for _ in range(PAGES + 1)]
    assert replies == [None] * PAGES + ["I have read it all."], replies
    client.say("Thanks.")
    assert client.step(streams, "Be thorough.", read_page) == "Welcome."


def expect_error(client, call, status, words):
    try:
        call()
    except Exception as error:
        found, message = client.read_error(error, status)
        assert found == status and re.match(f"threadfold: .*{words}", message), (found, message)
    else:
        raise AssertionError(f"{type(client).__name__} raised no {status}.")


ERRORS = [
    (GIVEN["fitting"], TOKEN, "Be thorough. " * 5000, 400, "budget"),
    (GIVEN["fitting"] + "/threads/too-big", TOKEN, "Be thorough. " * 5000, 400, "budget"),
    (GIVEN["fitting"], {"x-threadfold-token": "wrong"}, "Hi.", 401, "token"),
    # These clients send the whole body before they read the reply.
    (GIVEN["fitting"], {}, MEGABYTES, 401, "token"),
    (GIVEN["fitting"], TOKEN, MEGABYTES, 413, "max-body-mb"),
    (GIVEN["fitting"], {**TOKEN, "origin": "https://example.com"}, "Hi.", 403, "origin"),
    (GIVEN["down"], TOKEN, "Hi.", 502, "did not answer"),
    (GIVEN["down"] + "/threads/any", TOKEN, "Hi.", 503, "(store|Redis)"),
]

threads = []
for Client in CLIENTS:
    for streams in (False, True):
        name = f"{Client.__name__}-{streams}"
        print(name, file=sys.stderr)
        for proxy in ("fitting", "overflowing"):
            converse(Client(GIVEN[proxy], TOKEN), streams)
            converse(Client(f"{GIVEN[proxy]}/threads/{proxy}-{name}", TOKEN), streams)
            threads.append(f"{proxy}-{name}")
        for url, headers, system, status, words in ERRORS:
            client = Client(url, headers)
            client.say("Hello.")
            expect_error(client, lambda: client.step(streams, system, read_page), status, words)
    client = Client(GIVEN["down"], TOKEN)
    expect_error(client, client.list_models, 502, "did not answer")
print(json.dumps(threads))
