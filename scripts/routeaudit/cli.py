"""The `routeaudit` command. It imports a subcommand only to run it, so that help is instant."""

import argparse
import atexit
import gc
import os
import sys
from importlib import import_module

from routeaudit.errors import InputError, of_the_disk

COMMANDS = {
    "run": "build a study and print its verdict",
    "check": "name each stale output, and exit 1 if there is one",
    "init": "write a study file to start from",
    "challenges": "write challenge specs, from SWE-bench or from your own repository",
    "plan": "show what a live run would buy, and its likely cost",
    "validate": "check the ledger's records",
    "reconcile": "compare the ledger with the provider's bill",
    "lanes": "scan providers' catalogues for free lanes and today's prices",
}


def main() -> int:
    # Most of a short run is imports, among which there is no garbage to find, nor at its end.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    parser = argparse.ArgumentParser(
        prog="routeaudit", description="Find out whether routing LLM work pays."
    )
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparsers.add_parser(name, help=summary, add_help=False)
    name = parser.parse_args(sys.argv[1:2]).command

    command = import_module(f"routeaudit.commands.{name}")
    subparser = argparse.ArgumentParser(
        prog=f"routeaudit {name}", description=command.__doc__, allow_abbrev=False
    )
    command.add_arguments(subparser)
    try:
        exit_code = int(command.main(subparser.parse_args(sys.argv[2:])))
        sys.stdout.flush()
        return exit_code
    except BrokenPipeError:  # As under `| head`. Python would try to flush again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_code
    except OSError as error:
        if not (explained := of_the_disk(error)):
            raise
        print(f"error: {explained}", file=sys.stderr)
        return InputError.exit_code
    except KeyboardInterrupt:
        return 130
