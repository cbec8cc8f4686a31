"""The first code in a program's process. The SDK has no entry point of its own, so this sets it up.

The host sends a plan through descriptor 3, and is told there whether the program got to its end.
"""

from __future__ import annotations

import asyncio
import faulthandler
import inspect
import json
import logging
import os
import runpy
import sys
import sysconfig
import traceback
from concurrent.futures import ThreadPoolExecutor
from typing import Any

# The folder of this script is no business of the program's.
del sys.path[0]

import pulumi  # noqa: E402
import pulumi.runtime  # noqa: E402

HOST_DESCRIPTOR = 3
ALREADY_REPORTED = 32
# The SDK blocks one thread for each call to the engine, and a registration may wait for others.
THREADS_PER_OPERATION = 4
LIBRARY_FOLDERS = tuple({sysconfig.get_path(kind) + os.sep for kind in ("stdlib", "purelib", "platlib")})


def read_plan() -> dict[str, Any]:
    os.set_inheritable(HOST_DESCRIPTOR, False)
    with open(HOST_DESCRIPTOR, "rb", closefd=False) as channel:
        plan: dict[str, Any] = json.load(channel)
    return plan


def configure_sdk(plan: dict[str, Any]) -> None:
    pulumi.runtime.set_all_config(plan["config"], plan["secretKeys"])
    known = inspect.signature(pulumi.runtime.Settings.__init__).parameters
    settings = {name: value for name, value in plan["settings"].items() if name in known}
    pulumi.runtime.configure(pulumi.runtime.Settings(**settings))
    if plan["dropsDebugMessages"]:
        pulumi.log.debug = drop_message


def drop_message(*_args: Any, **_options: Any) -> None:
    pass


def is_users(frame: traceback.FrameSummary) -> bool:
    return frame.filename != __file__ and not frame.filename.startswith(("<", *LIBRARY_FOLDERS))


def describe_failure(error: BaseException, whole: bool) -> str:
    """The traceback from the user's first frame on, or all of it if the user has none."""
    report = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = None if whole else report
    while link:
        frames = link.stack
        # A file that does not parse has no frame, and its error says where it is.
        fallback = len(frames) if getattr(link, "filename", None) and hasattr(link, "offset") else 0
        del frames[: next((index for index, frame in enumerate(frames) if is_users(frame)), fallback)]
        link = link.__cause__ or link.__context__
    return "".join(report.format()).replace(f"{os.sep}.{os.sep}", os.sep).rstrip()


def run(plan: dict[str, Any], loop: asyncio.AbstractEventLoop) -> tuple[int, str]:
    """Gives the exit code and the verdict."""
    entry: str = plan["entry"]

    def program() -> None:
        runpy.run_path(entry, run_name="__main__")

    sys.argv = [entry]
    if os.path.isfile(entry):
        sys.path.insert(0, os.path.dirname(os.path.abspath(entry)))
    try:
        loop.run_until_complete(pulumi.runtime.run_in_stack(program))
    except SystemExit as request:
        if request.code:
            raise
        return 0, "it was still declaring resources, by a call of `sys.exit`"
    except pulumi.RunError as error:
        pulumi.log.error(str(error))
    except Exception as error:
        pulumi.log.error(f"Program failed with an unhandled exception:\n{describe_failure(error, plan['debug'])}")
    else:
        return 0, "complete"
    return ALREADY_REPORTED, ""


def main() -> int:
    plan = read_plan()
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    threads = ThreadPoolExecutor(max(plan["settings"]["parallel"], 1) * THREADS_PER_OPERATION)
    loop.set_default_executor(threads)
    if plan["debug"]:
        loop.set_debug(True)
        faulthandler.enable()
    else:
        # After one failure, asyncio would complain of every output that waited for it.
        logging.getLogger("asyncio").setLevel(logging.CRITICAL)
    configure_sdk(plan)
    try:
        code, verdict = run(plan, loop)
    finally:
        threads.shutdown()
        loop.close()
    os.write(HOST_DESCRIPTOR, verdict.encode())
    return code


if __name__ == "__main__":
    sys.exit(main())
