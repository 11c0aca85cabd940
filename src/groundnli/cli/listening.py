"""The options of the commands that start a server."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from groundnli.cli.options import UsageError

if TYPE_CHECKING:
    from groundnli.web.site import Access

Host = Annotated[str, Option("--host", metavar="ADDRESS", help="The address to listen on.")]
Port = Annotated[int, Option("--port", min=0, max=65535, metavar="N", help="0 takes any free one.")]
Token = Annotated[
    str | None,
    Option("--token", envvar="GROUNDNLI_TOKEN", help="A secret that every request must carry."),
]


def guarded_access(host: str, token: str | None) -> "Access":
    from groundnli.web.site import Access, is_loopback

    if not (token or is_loopback(host)):
        raise UsageError(f"--host {host} lets other machines in, so it needs --token.")
    if token and not (token.isascii() and token.isprintable()):
        raise UsageError("--token must be printable ASCII, since it travels in a header.")
    return Access(host, token)
