"""What both servers share. They run in the bed's state folder."""

import gc
import io
import json
import sqlite3
import threading
from pathlib import Path

from sqlalchemy import Engine, event
from werkzeug.serving import make_server


def knob(name):
    return json.loads(Path("knobs.json").read_text())[name]


def without_transactions(connection, cursor, statement, parameters, *_):
    """SQLite fails a transaction that began as a read, if another has written since."""
    return "SELECT 1" if statement == "BEGIN" else statement, parameters


def allow_concurrency(database):
    sqlite3.connect(database).execute("PRAGMA journal_mode=WAL")
    event.listen(Engine, "before_cursor_execute", without_transactions, retval=True)


def in_background(work, *args):
    threading.Thread(target=work, args=args, daemon=True).start()


def serve(name, application, apply_knobs=lambda: None, tls=None):
    def logged(environ, start_response):
        apply_knobs()
        if environ.get("HTTP_USER_AGENT", "").startswith(("slipway/", "openstacksdk/")):
            log(environ, with_body=name == "magnum")
        return application(environ, start_response)

    # Else each full collection walks all that was imported.
    gc.freeze()
    gc.set_threshold(20_000)
    make_server(
        "127.0.0.1", knob("ports")[name], logged, threaded=True, ssl_context=tls
    ).serve_forever()


def log(environ, with_body):
    body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
    environ["wsgi.input"] = io.BytesIO(body)
    entry = [
        environ["REQUEST_METHOD"],
        environ["PATH_INFO"],
        json.loads(body) if body and with_body else None,
    ]
    with Path("requests.jsonl").open("a") as file:
        file.write(json.dumps(entry) + "\n")
