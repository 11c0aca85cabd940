"""groundnli serve"""

from typing import Annotated

from typer import Option

from groundnli.cli import options
from groundnli.cli.groups import Judging, with_groups
from groundnli.cli.listening import Host, Port, Token, guarded_access
from groundnli.cli.terminal import print_line, say
from groundnli.core.generators import Decoding
from groundnli.loading import build_generator


@with_groups
def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    token: Token = None,
    queue: Annotated[int, Option(min=1, metavar="N", help="How many requests may wait.")] = 32,
    generator_name: options.GeneratorName = None,
    *,
    judging: Judging,
) -> None:
    """Start the web page and the HTTP API.

    Example:
      groundnli serve --port 8000
    """
    from groundnli.core.examples import Example
    from groundnli.formats.photos import blank_photo
    from groundnli.web.api import api_app
    from groundnli.web.server import Listener

    access, listener = guarded_access(host, token), Listener(host, port)
    spec = judging.spec()
    judge, generator = spec.load(), build_generator(generator_name, spec, Decoding())
    say("Loading the models.")
    # With an endpoint, the text model is fetched only if a request has a premise.
    premise = None if spec.endpoint else "A grey wall."
    list(judge.check_many([Example("A wall.", premise=premise, image=blank_photo())]))
    print_line(f"Serving at {listener.address}{'/?token=YOUR_TOKEN' if token else ''}")
    listener.serve(api_app(judge, generator, access, queue))
