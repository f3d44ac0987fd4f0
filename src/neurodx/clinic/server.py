"""The web application, and its server on the loopback address."""

import logging
import signal
import socket
import sys
import traceback
from dataclasses import asdict
from importlib.resources import files
from io import StringIO
from typing import Any

import pandas as pd
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from neurodx.clinic.covariates import asked_by
from neurodx.clinic.needs import Part, parts_of
from neurodx.clinic.uploads import Upload, answers_for, remove_leftovers
from neurodx.clinic.wording import ASK
from neurodx.data.reader import Layout
from neurodx.errors import UserError
from neurodx.estimators.base import SubjectEstimator
from neurodx.reporting.pages import render
from neurodx.reporting.subject.about import about
from neurodx.text.spreadsheet import write_csv

HOSTS = ["127.0.0.1", "localhost"]
MOST_FILES = 10_000
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def application(model: SubjectEstimator, upload_mb: int) -> Starlette:
    """It keeps no state: the browser gets all pages in the reply to its upload."""
    parts, most_bytes = parts_of(model), upload_mb * 10**6
    MultiPartParser.spool_max_size = most_bytes  # or it would put large files on the disk
    page = render(
        "clinic.html",
        card=model.card(),
        simulated=model.record_.simulated,
        about=about(model),
        parts=parts,
        covariates=asked_by(model),
        upload_mb=upload_mb,
    )
    script = files(__package__).joinpath("page.js").read_bytes()

    async def answers(request: Request) -> Response:
        async with request.form(max_files=MOST_FILES) as form:
            return await run_in_threadpool(_reply, model, parts, form)

    routes = [
        _fixed("/", HTMLResponse(page)),
        _fixed("/page.js", Response(script, media_type="text/javascript")),
        Route("/answers", answers, methods=["POST"], max_body_size=most_bytes),
        *(
            _fixed(f"/empty{at}.csv", Response(_empty_file(part.layout), media_type="text/csv"))
            for at, part in enumerate(parts)
            if part.layout
        ),
    ]
    guards = [
        Middleware(TrustedHostMiddleware, allowed_hosts=HOSTS),
        Middleware(BaseHTTPMiddleware, dispatch=_for_this_page_only),
    ]
    return Starlette(routes=routes, middleware=guards)


def serve(app: Starlette, listener: socket.socket) -> None:
    """Until Ctrl-C, or until its terminal is closed. An answer under way is finished first."""
    remove_leftovers()
    logging.disable()  # Any library's log may quote a file.
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, proxy_headers=False, ws="none"))
    for each in signal.Signals:
        if each.name in ("SIGINT", "SIGTERM", "SIGHUP"):
            signal.signal(each, server.handle_exit)
    server.run([listener])


async def _for_this_page_only(request: Request, proceed: RequestResponseEndpoint) -> Response:
    """Another site that is open in the same browser may link here, and do nothing else."""
    headers, own = request.headers, f"http://{request.headers['host']}"
    is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link
    if is_foreign or headers.get("origin", own) != own:
        return PlainTextResponse("Requests from other sites are refused.", 403, HEADERS)
    response = await proceed(request)
    response.headers.update(HEADERS)
    return response


def _reply(model: SubjectEstimator, parts: list[Part], form: FormData) -> Response:
    uploads = {
        part.name: [
            Upload(each.filename, each.file)
            for each in form.getlist(f"files{at}")
            if isinstance(each, UploadFile) and each.filename
        ]
        for at, part in enumerate(parts)
    }
    covariates = {name: str(form.get(name, "")).strip() for name in asked_by(model)}
    try:
        answers = answers_for(model, uploads, str(form.get("person", "")).strip(), covariates)
    except UserError as error:
        return PlainTextResponse(str(error), 400)
    except Exception as error:  # A bug. Its own message may quote a file, and its place does not.
        print(*traceback.format_tb(error.__traceback__), type(error), sep="", file=sys.stderr)
        return PlainTextResponse(f"neurodx failed on these files. {ASK}", 500)
    return JSONResponse(asdict(answers))


def _fixed(path: str, response: Response) -> Route:
    return Route(path, response, methods=["GET"])


def _empty_file(layout: Layout) -> bytes:
    text: Any = StringIO()
    write_csv(pd.DataFrame(columns=list(layout.columns)), text)
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to read µ as µ.
