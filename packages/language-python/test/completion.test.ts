import { messageOf } from "@purlin/model";
import { component } from "../src/component.js";
import { pythonProject } from "./support.js";

const PRELUDE = `import asyncio, os, sys, threading, time, pulumi
loop = asyncio.get_event_loop()
class Thing(pulumi.Resource): pass
async def later():
    await asyncio.sleep(0.2)
    Thing("b")
async def broken():
    await asyncio.sleep(0.05)
    raise ValueError("on purpose")
`;

/** Returns all that the program printed, and then how the run ended. */
async function run(source: string, env: Record<string, string> = {}, files: Record<string, string> = {}) {
  const project = pythonProject({ "__main__.py": PRELUDE + source, ...files });
  Object.assign(project.env, env);
  const ending = await (
    await project.host(component)
  )
    .run({ info: project.info })
    .then(({ error, bail }) => error || (bail ? "failed" : "succeeded"), messageOf);
  return project.printed + ending;
}

test.concurrent.each([
  ["a task that is asleep", `asyncio.ensure_future(later())`],
  [
    "a task that another starts",
    `async def first():\n    await asyncio.sleep(0.1)\n    loop.create_task(later())\nloop.create_task(first())`,
  ],
  ["a timer", `loop.call_later(0.2, lambda: Thing("b"))`],
  ["a task's callback", `asyncio.ensure_future(asyncio.sleep(0.2)).add_done_callback(lambda _: Thing("b"))`],
  [
    "the callback of a job in a thread",
    `loop.run_in_executor(None, time.sleep, 0.2).add_done_callback(lambda _: Thing("b"))`,
  ],
  ["a thread", `threading.Timer(0.2, loop.call_soon_threadsafe, [Thing, "b"]).start()`],
  [
    "a method that a task calls",
    `class Builder:\n    def build(self): Thing("b")\nasync def go(builder):\n    await asyncio.sleep(0.2)\n    builder.build()\nloop.create_task(go(Builder()))`,
  ],
  [
    "a module that a task has yet to import",
    `async def go():\n    await asyncio.sleep(0.2)\n    import more\nloop.create_task(go())`,
  ],
  ["a library that imports the SDK", `import builder\nloop.create_task(builder.build())`],
  ["a callback that another library holds", `import clock\nloop.create_task(clock.after(0.2, lambda: Thing("b")))`],
  [
    "a class that a task looks up by its name",
    `async def go():\n    await asyncio.sleep(0.2)\n    globals()["Thing"]("b")\nloop.create_task(go())`,
  ],
  [
    "a worker whose queue is filled later",
    `queue = asyncio.Queue()\nasync def work():\n    while True: Thing(await queue.get())\nasync def fill():\n    await asyncio.sleep(0.2)\n    queue.put_nowait("b")\nloop.create_task(work())\nloop.create_task(fill())`,
  ],
])("a resource is waited for in %s", async (_, source) => {
  const files = {
    "more.py": `import pulumi\npulumi.Resource("b")`,
    "site-packages/builder.py": `import asyncio, pulumi\nasync def build():\n    await asyncio.sleep(0.2)\n    pulumi.Resource("b")`,
    "site-packages/clock.py": `import asyncio\nasync def after(delay, work):\n    await asyncio.sleep(delay)\n    work()`,
  };
  expect(await run(source, {}, files)).toBe("declared b\nannounced its end\nsucceeded");
});

test.concurrent("background work that declares nothing is not waited for", async () => {
  const source = `
import logging, typing
a = Thing("a")
Optional = typing.Optional
MaybeThing = Optional[Thing]
stop = threading.Event()
async def heartbeat():
    while not stop.is_set():
        logging.getLogger("beat").debug(repr([a, Optional, MaybeThing]))
        await asyncio.sleep(0.01)
async def forever():
    await asyncio.Event().wait()
async def handled():
    try: await broken()
    except ValueError: Thing("c")
tasks = [loop.create_task(work) for work in (heartbeat(), forever(), handled(), asyncio.sleep(3600))]
loop.create_task(later()).cancel()
loop.call_later(3600, print, "late")
threading.Thread(target=stop.wait, daemon=True).start()
threading.Thread(target=lambda: sys.exit()).start()`;
  expect(await run(source)).toBe("declared a\ndeclared c\nannounced its end\nsucceeded");
});

const UNCAUGHT = /ValueError: on purpose\nfailed$/;

test.concurrent.each([
  ["calls sys.exit", `sys.exit(0)`, /ended by a call of `sys.exit`, so nothing is deleted/],
  ["calls os._exit", `os._exit(0)`, /ended before its last line/],
  [
    "calls sys.exit in a task",
    `async def go():\n    await asyncio.sleep(0.05)\n    sys.exit(0)\n    Thing("b")\nloop.create_task(go())`,
    /by a call of `sys.exit`/,
  ],
  [
    "calls sys.exit in a thread",
    `def go():\n    sys.exit(0)\n    loop.call_soon_threadsafe(Thing, "b")\nthreading.Thread(target=go).start()`,
    /`sys.exit` in a thread/,
  ],
  ["raises in a task", `async def go():\n    await broken()\n    Thing("b")\ntask = loop.create_task(go())`, UNCAUGHT],
  [
    "raises in a gather",
    `async def go():\n    await broken()\n    Thing("b")\nboth = asyncio.gather(go(), later())`,
    UNCAUGHT,
  ],
  ["raises in a gather that it has dropped", `asyncio.gather(broken(), later())`, UNCAUGHT],
  ["raises in a timer", `loop.call_later(0.05, lambda: Thing(int("x")))`, /ValueError: invalid literal.*\nfailed$/],
  [
    "raises in a thread",
    `threading.Thread(target=lambda: Thing(int("x"))).start()`,
    /ValueError: invalid literal.*\nfailed$/,
  ],
  [
    "has a task that nothing will wake",
    `async def stuck():\n    await loop.create_future()\n    Thing("b")\nloop.create_task(stuck())\nloop.call_soon(__import__("gc").collect)`,
    /while the task `stuck` \(.*__main__\.py:11\) was still running after 1 s/,
  ],
  [
    "has a thread that does not end",
    `threading.Thread(name="slow", target=lambda: (time.sleep(600), Thing("b"))).start()`,
    /while the thread "slow" was still running/,
  ],
])("a program has not finished if it %s", async (_, source, expected) => {
  const said = await run(source, { PURLIN_BACKGROUND_TIMEOUT: "1" });
  expect(said).toMatch(expected);
  expect(said).not.toContain("announced its end");
});

test.concurrent("a program that raises fails without waiting for its tasks", async () => {
  const said = await run(`loop.call_later(600, Thing, "b")\nraise ValueError("on purpose")`);
  expect(said).toMatch(/^error: Program failed.*\nTraceback.*\n {2}File "[^"]*__main__\.py", line 11/);
  expect(said).toMatch(UNCAUGHT);
});

test.concurrent("with an SDK that cannot be made to wait, the launcher warns, and fails if work is left", async () => {
  const env = { SDK_WAITS_IN_ANOTHER_WAY: "1" };
  expect(await run("", env)).toMatch(/cannot wait for the program's own tasks[^]*succeeded$/);
  expect(await run(`loop.call_later(600, Thing, "b")`, env)).toContain(
    "a callback of the event loop was still running",
  );
});

test.concurrent("a timeout that is not a number is refused", async () => {
  expect(await run("", { PURLIN_BACKGROUND_TIMEOUT: "1m" })).toContain('PURLIN_BACKGROUND_TIMEOUT is "1m"');
});
