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
import traceback
from concurrent.futures import ThreadPoolExecutor
from typing import Any

# This folder is on the path only while the launcher's own modules are imported.
LAUNCHER_FOLDER = os.path.dirname(os.path.realpath(__file__))
sys.path.insert(0, LAUNCHER_FOLDER)

import pulumi  # noqa: E402
import pulumi.runtime  # noqa: E402
import pulumi.runtime.stack  # noqa: E402
from _purlin_analysis import is_program_file  # noqa: E402
from _purlin_background import BackgroundWork, Unfinished, WatchedLoop  # noqa: E402
from _purlin_references import keep_outputs_apart  # noqa: E402
from _purlin_unknowns import keep_missing_outputs_unknown  # noqa: E402

sys.path[:] = [folder for folder in sys.path if folder != LAUNCHER_FOLDER]

HOST_DESCRIPTOR = 3
ALREADY_REPORTED = 32
# The SDK blocks one thread for each call to the engine, and a registration may wait for others.
THREADS_PER_OPERATION = 4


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
    keep_missing_outputs_unknown()
    if plan.get("outputNeeded"):
        keep_outputs_apart(plan["outputNeeded"])
    if plan["dropsDebugMessages"]:
        pulumi.log.debug = drop_message


def drop_message(*_args: Any, **_options: Any) -> None:
    pass


def describe_failure(error: BaseException, whole: bool) -> str:
    """The traceback from the user's first frame on, or all of it if the user has none."""
    report = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = None if whole else report
    while link:
        frames = link.stack
        # A file that does not parse has no frame, and its error says where it is.
        fallback = len(frames) if getattr(link, "filename", None) and hasattr(link, "offset") else 0
        own = (index for index, frame in enumerate(frames) if is_program_file(frame.filename))
        del frames[: next(own, fallback)]
        link = link.__cause__ or link.__context__
    return "".join(report.format()).replace(f"{os.sep}.{os.sep}", os.sep).rstrip()


async def run_to_end(entry: str, background: BackgroundWork) -> None:
    """Runs the program, and has the SDK wait for its background work before announcing its end to the engine."""
    has_returned = has_waited = False

    def program() -> None:
        nonlocal has_returned
        runpy.run_path(entry, run_name="__main__")
        has_returned = True

    stack: Any = pulumi.runtime.stack
    wait_for_sdk: Any = getattr(stack, "wait_for_rpcs", None)

    async def wait_for_all(*args: Any, **options: Any) -> None:
        nonlocal has_waited
        if not has_returned or args or options:
            await wait_for_sdk(*args, **options)
            return
        has_waited = True
        await background.finish(wait_for_sdk)

    if wait_for_sdk:
        stack.wait_for_rpcs = wait_for_all
    await pulumi.runtime.run_in_stack(program)
    if has_waited:
        return
    print("warning: with this version of pulumi, Purlin cannot wait for the program's own tasks", file=sys.stderr)
    for work in background.declaring_work():
        raise Unfinished(f"while {work} was still running")
    background.raise_uncaught()


def run(plan: dict[str, Any], loop: WatchedLoop) -> tuple[int, str]:
    """Returns the exit code and the verdict."""
    entry: str = plan["entry"]
    sys.argv = [entry]
    # `runpy` has a folder on the path only until the program's last line, and a task or an `apply` may import later.
    path = os.path.abspath(entry)
    sys.path.insert(0, os.path.dirname(path) if os.path.isfile(path) else path)
    try:
        loop.run_until_complete(run_to_end(entry, BackgroundWork(loop, plan["backgroundTimeout"])))
    except Unfinished as reason:
        os.write(HOST_DESCRIPTOR, str(reason).encode())
        # An ordinary exit would wait for a thread that is still running.
        os._exit(0)
    except SystemExit as request:
        if request.code:
            raise
        return 0, "by a call of `sys.exit`"
    except pulumi.RunError as error:
        pulumi.log.error(str(error))
    except Exception as error:
        pulumi.log.error(f"Program failed with an unhandled exception:\n{describe_failure(error, plan['debug'])}")
    else:
        return 0, "complete"
    return ALREADY_REPORTED, ""


def main() -> int:
    plan = read_plan()
    loop = WatchedLoop()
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
