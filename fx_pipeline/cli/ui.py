"""`fx-pipeline ui`: Dagster's web server and daemon on this store."""

import os
import signal
import sys
from pathlib import Path

import click

from fx_pipeline.cli.options import inbox_option, store_option
from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.settings import load_settings
from fx_pipeline.pipeline.catalog.refresh import with_last_inbox


@click.command("ui")
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@inbox_option
@store_option
def command(port: int, inbox: Path | None, store: Path | None) -> None:
    """Open the Dagster UI, with the nightly schedule and the sensors running.

    Unless an inbox is set, it watches the one that this store was last run on.
    """
    from fx_pipeline.defs.cluster import check_cluster
    from fx_pipeline.defs.home import dagster_home

    settings = with_last_inbox(load_settings(inbox=inbox, store=store))
    if settings.executor == "celery":
        check_cluster()
        if not os.environ.get("DAGSTER_HOME"):
            raise UserError("executor=celery needs DAGSTER_HOME, with a dagster.yaml that names PostgreSQL")
    variables = {
        "DAGSTER_HOME": dagster_home(settings.store),
        "FX_INBOX": settings.inbox,
        "FX_STORE": settings.store,
    }
    click.echo(f"Watching {settings.inbox}. The UI will be at http://127.0.0.1:{port}")
    arguments = [
        "dev",
        "--module-name",
        "fx_pipeline.definitions",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    environment = os.environ | {name: str(path.resolve()) for name, path in variables.items()}
    # Dagster stops only by SIGINT, which a shell makes its background jobs ignore.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Becoming Dagster, rather than starting it, lets Ctrl-C and service managers reach it directly.
    os.execve(
        sys.executable,
        [sys.executable, "-W", "ignore:Function `dev_command`", "-m", "dagster", *arguments],
        environment,
    )
