"""What every one of our servers has: access rules, limits, static files and plain errors."""

import mimetypes
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, PackageLoader
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect

from groundnli import __version__
from groundnli.core.errors import EndpointError, GroundnliError, PhotoError, StaleError
from groundnli.core.examples import Photo
from groundnli.formats.photos import as_jpeg

STATIC = Path(__file__).with_name("static")

_COOKIE = "groundnli_token"
# Some Windows machines call a script text/plain, and a browser then refuses to run it.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}
_STATUSES: dict[type, int] = {EndpointError: 502, StaleError: 409}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    token: str | None = None

    def refusal(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # Any web page can send requests to loopback, or point a name of its own at it.
        if is_loopback(self.host) and not is_loopback(_host_name(host)):
            return refuse(403, "This server answers only to localhost.")
        if origin is not None and origin.partition("://")[2] != host:
            return refuse(403, "Requests from another site are refused.")
        if self.token and not has_token(request, self.token):
            return unauthorised(
                request, "Send the token: Authorization: Bearer TOKEN, or ?token=TOKEN."
            )
        return None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def has_token(request: Request, token: str) -> bool:
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    offered = (bearer, request.query_params.get("token", ""), request.cookies.get(_COOKIE, ""))
    return any(secrets.compare_digest(text.encode(), token.encode()) for text in offered)


def refuse(status: int, cause: str) -> Response:
    return JSONResponse({"detail": cause.encode(errors="backslashreplace").decode()}, status)


def unauthorised(request: Request, cause: str) -> Response:
    """Someone who opens a link gets the words, and not JSON."""
    is_page = "text/html" in request.headers.get("accept", "")
    return PlainTextResponse(cause, 401) if is_page else refuse(401, cause)


def photo_response(photo: Photo | None) -> Response:
    """Encoded anew, so that only a picture can leave, and without its metadata."""
    try:
        if photo:
            return Response(as_jpeg(photo, 900), media_type="image/jpeg")
    except PhotoError:
        pass
    return refuse(404, "There is no such photo.")


def rendered(template: str, **values: Any) -> Response:
    pages = Environment(loader=PackageLoader("groundnli.web"), autoescape=True)
    return HTMLResponse(pages.get_template(template).render(values))


def new_site(page: str, access: Access, max_body_bytes: int, description: str = "") -> FastAPI:
    for extension, kind in _TYPES.items():
        mimetypes.add_type(kind, extension)
    # FastAPI's own docs pages would load their scripts from a CDN.
    app = FastAPI(
        title="groundnli",
        version=__version__,
        description=description,
        docs_url=None,
        redoc_url=None,
        openapi_url="/openapi.json" if description else None,
    )
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=max_body_bytes)
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/", include_in_schema=False)
    def first_page() -> Response:
        return FileResponse(STATIC / page)

    @app.exception_handler(GroundnliError)
    def bad_input(request: Request, error: GroundnliError) -> Response:
        status = next((own for kind, own in _STATUSES.items() if isinstance(error, kind)), 422)
        return refuse(status, str(error))

    @app.exception_handler(401)
    def no_token(request: Request, error: HTTPException) -> Response:
        return unauthorised(request, error.detail)

    @app.exception_handler(ClientDisconnect)
    def gone(request: Request, error: ClientDisconnect) -> Response:
        return refuse(400, "The client has left.")

    @app.exception_handler(RequestValidationError)
    def bad_request(request: Request, error: RequestValidationError) -> Response:
        problem = error.errors()[0]
        return refuse(422, f"{problem['loc'][-1]}: {problem['msg']}")

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = access.refusal(request) or await answer(request)
        if response.status_code == 413:
            response = refuse(413, f"The request is past the limit of {max_body_bytes:,} bytes.")
        response.headers.update(_HEADERS)
        if access.token and request.query_params.get("token") == access.token:
            response.set_cookie(_COOKIE, access.token, httponly=True, samesite="strict")
        return response

    return app


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""
