"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import logging
import os
import sys

import click

from tastedrift.cli import demo, redrive, replay, run, tail, worker
from tastedrift.errors import TastedriftError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="tastedrift")
def tastedrift() -> None:
    """Know what each user is interested in, and when that changes.

    Start with `tastedrift demo`, or with `tastedrift run` on a log of your own. Every setting can
    also come from a --config file or a TASTEDRIFT_* variable.
    """


for module in (demo, run, worker, replay, tail, redrive):
    tastedrift.add_command(module.command)


def main() -> None:
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    logging.getLogger("tastedrift").setLevel(logging.INFO)
    # Idle BLAS threads spin, and nothing here multiplies large matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        sys.exit(tastedrift(prog_name="tastedrift", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as request:
        click.echo(request.format_message())
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("interrupted", 130)
    except TastedriftError as error:
        _fail(str(error), 1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)


def _fail(message: str, code: int) -> None:
    click.echo(f"tastedrift: {' '.join(message.split())}", err=True)
    sys.exit(code)
