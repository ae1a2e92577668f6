"""``rfr-sweep explore``."""

import click


@click.command()
@click.argument("source", metavar="[SPEC | STORE]", required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="The port to listen on. By default, or with 0, any free one.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def explore(source: str | None, port: int, no_browser: bool) -> None:
    """Open a page that solves whatever phase diagram is in view.

    A SPEC or a STORE gives the opening view. The server listens on this machine only, and needs
    the token in the address that it prints. Ctrl-C ends it.
    """
    from rfr_sweep.explorer.opening import opening_of
    from rfr_sweep.explorer.running import serve_until_stopped
    from rfr_sweep.explorer.server import Server

    server = Server(opening_of(source), port)
    tunnel = f"ssh -L {server.port}:127.0.0.1:{server.port} THIS_HOST"

    def announce() -> None:
        click.echo(server.address)
        click.echo("Open that address. Ctrl-C ends the explorer.", err=True)
        click.echo(f"From another machine, first run: {tunnel}", err=True)

    serve_until_stopped(server, not no_browser, announce)
