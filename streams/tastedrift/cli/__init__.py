"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import logging
import os
import sys
from contextlib import suppress

import click

from tastedrift.cli import (
    check,
    demo,
    evaluate,
    fit,
    profile,
    redrive,
    replay,
    run,
    simulate,
    tail,
    worker,
)
from tastedrift.errors import TastedriftError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="tastedrift")
def tastedrift() -> None:
    """Know what each user is interested in, and when that changes.

    Start with `tastedrift demo`, or with `tastedrift run` on a log of your own. Every setting can
    also come from a --config file or a TASTEDRIFT_* variable.
    """


for module in (check, demo, evaluate, fit, profile, redrive, replay, run, simulate, tail, worker):
    tastedrift.add_command(module.command)


def main() -> None:
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    logging.getLogger("tastedrift").setLevel(logging.INFO)
    # Idle BLAS threads spin, and nothing here multiplies large matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        code = tastedrift(prog_name="tastedrift", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as request:
        click.echo(request.format_message())
        code = 0
    except click.ClickException as error:
        code = _fail(error.format_message(), error.exit_code)
    except click.Abort:
        code = _fail("interrupted", 130)
    except TastedriftError as error:
        code = _fail(str(error))
    except OSError as error:
        code = _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        kafka = sys.modules.get("confluent_kafka")
        if kafka and isinstance(error, kafka.KafkaException):
            code = _fail(f"Kafka: {error.args[0].str()}")
        else:
            logging.exception("tastedrift: this is a bug")
            code = 70
    with suppress(OSError):
        sys.stdout.flush()
    # Not sys.exit, which would wait for threads that may be waiting for Kafka.
    os._exit(code)


def _fail(message: str, code: int = 1) -> int:
    click.echo(f"tastedrift: {' '.join(message.split())}", err=True)
    return code
