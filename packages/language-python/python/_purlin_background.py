"""Waits for the tasks, threads and callbacks that a program has started and not awaited.

The SDK waits only for its own work. A resource that other work declares later would be missed, and deleted.
"""

from __future__ import annotations

import asyncio
import gc
import sys
import threading
import time
import traceback
from types import FrameType
from typing import Any, Awaitable, Callable, Iterator

import pulumi
from _purlin_analysis import is_program_file, is_runtime_file, may_declare

POLL_SECONDS = 0.05
NOTICE_SECONDS = 5


class Unfinished(Exception):
    """The message completes the sentence "the program ended …"."""


class WatchedLoop(asyncio.SelectorEventLoop):
    """Keeps the tasks that are not the SDK's, and the exceptions that nothing has caught."""

    def __init__(self) -> None:
        super().__init__()
        # asyncio itself lets go of a task that nothing can wake.
        self.pending: set[asyncio.Task[Any]] = set()
        self.failed: list[asyncio.Future[Any]] = []
        self.uncaught: list[BaseException] = []

    def create_task(self, coro: Any, **options: Any) -> asyncio.Task[Any]:
        code = getattr(coro, "cr_code", None)
        task: asyncio.Task[Any] = super().create_task(coro, **options)
        if not (code and is_runtime_file(code.co_filename)):
            self.pending.add(task)
            task.add_done_callback(self.note_end)
        return task

    def note_end(self, task: asyncio.Task[Any]) -> None:
        self.pending.discard(task)
        if has_unread_exception(task):
            self.failed.append(task)

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        if "exception" in context and ("handle" in context or is_gather(context.get("future"))):
            self.uncaught.append(context["exception"])
        super().call_exception_handler(context)


class BackgroundWork:
    def __init__(self, loop: WatchedLoop, timeout: float) -> None:
        self.loop = loop
        self.timeout = timeout
        previous = threading.excepthook

        def note_uncaught(report: threading.ExceptHookArgs) -> None:
            if report.exc_value:
                loop.uncaught.append(report.exc_value)
            previous(report)

        threading.excepthook = note_uncaught

    async def finish(self, wait_for_sdk: Callable[[], Awaitable[None]]) -> None:
        """Returns once nothing can declare a resource any more. Time that the engine takes is not counted."""
        waited = 0.0
        has_told = False
        while True:
            await wait_for_sdk()
            started = time.monotonic()
            work = next(self.declaring_work(), None)
            if work is None:
                break
            if waited >= self.timeout:
                raise Unfinished(f"while {work} was still running after {self.timeout:g} s")
            if waited >= NOTICE_SECONDS and not has_told:
                has_told = True
                pulumi.log.info(f"Waiting for {work}, which may declare resources.")
            await asyncio.sleep(POLL_SECONDS)
            waited += time.monotonic() - started
        self.raise_uncaught()

    def declaring_work(self) -> Iterator[str]:
        """Names what may still declare a resource. Threads come first, since one can leave a callback as it ends."""
        frames = sys._current_frames()
        for thread in threading.enumerate():
            if thread is not threading.current_thread() and may_declare(*callers(frames.get(thread.ident or 0))):
                yield f'the thread "{thread.name}"'
        for task in self.loop.pending - {asyncio.current_task()}:
            if not task.done() and not waits_on_empty_queue(task) and may_declare(task):
                yield describe_task(task)
        loop: Any = self.loop
        if may_declare(*[handle for handle in [*loop._ready, *loop._scheduled] if not handle.cancelled()]):
            yield "a callback of the event loop"

    def raise_uncaught(self) -> None:
        futures = [*self.loop.failed, *self.loop.pending]
        if self.loop.failed:
            # `asyncio.gather` reads the exception of its task, and has it as its own.
            futures += [value for value in gc.get_objects() if is_gather(value)]
        unread = [future.exception() for future in futures if has_unread_exception(future)]
        for error in filter(None, [*self.loop.uncaught, *unread]):
            frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
            if isinstance(error, SystemExit):
                if may_declare(*frames):
                    raise Unfinished("by a call of `sys.exit` in a thread")
            elif any(is_program_file(frame.f_code.co_filename) for frame in frames) or may_declare(*frames):
                raise error


def has_unread_exception(future: asyncio.Future[Any]) -> bool:
    """asyncio has no public way to ask: `exception()` would count as reading it."""
    return bool(getattr(future, "_log_traceback", False))


def is_gather(value: object) -> bool:
    return type(value).__name__ == "_GatheringFuture"


def callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def waits_on_empty_queue(task: asyncio.Task[Any]) -> bool:
    """Such a worker is idle. Whatever could still fill its queue leads to the worker, and is waited for."""
    innermost: Any = task.get_coro()
    while hasattr(getattr(innermost, "cr_await", None), "cr_code"):
        innermost = innermost.cr_await
    awaited = getattr(task, "_fut_waiter", None)
    is_in_get = getattr(innermost, "cr_code", None) is asyncio.Queue.get.__code__
    return is_in_get and awaited is not None and not awaited.done()


def describe_task(task: asyncio.Task[Any]) -> str:
    for frame in task.get_stack():
        return f"the task `{frame.f_code.co_name}` ({frame.f_code.co_filename}:{frame.f_lineno})"
    return f'the task "{task.get_name()}"'
