// Decides whether the program got to its end. An exit code of 0 does not prove that: Node also gives it after
// `process.exit(0)`, and when all that is left is a promise that nothing will settle. The engine would then delete
// the resources that the program had not declared yet.
import type { EventEmitter } from "node:events";
import { COMPLETE } from "./plan.js";
import { type SdkLoader, wrapFunction } from "./sdk-loader.js";
import { watchSdkWork } from "./sdk-work.js";

export interface Surroundings {
  readonly process: Pick<EventEmitter, "emit">;
  readonly console: Pick<Console, "error" | "warn">;
  /** Sends the verdict to the host. */
  readonly report: (verdict: string) => unknown;
}

const ERROR_EVENTS: readonly unknown[] = ["uncaughtExceptionMonitor", "unhandledRejection"];
const STOP_SIGNALS: readonly unknown[] = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

export function watchCompletion(load: SdkLoader, { process, console, report }: Surroundings): void {
  const work = watchSdkWork(load);
  let hasRunOutOfWork = false;
  let hasFailed = false;
  let signal: string | undefined;

  function verdict(): string {
    if (signal) return `after it had received ${signal}`;
    if (!hasRunOutOfWork) return "by a call of `process.exit`";
    const waiting = work.waiting();
    return waiting ? `while ${waiting} was still waiting` : COMPLETE;
  }

  function reportVerdict(): void {
    const unwatched = verdict() === COMPLETE ? work.unwatched() : [];
    if (unwatched.length > 0) {
      console.warn(
        `warning: with this version of @pulumi/pulumi, Purlin cannot check that the program's ${unwatched.join(" and ")} finished. Update Purlin, or use an older SDK.`,
      );
    }
    report(verdict());
  }

  // A wrapper and not listeners: the program cannot remove it, and it does not change what a signal does.
  const emit = process.emit;
  process.emit = function (event: string | symbol, ...args: unknown[]) {
    if (event === "beforeExit") hasRunOutOfWork = true;
    else if (ERROR_EVENTS.includes(event)) hasFailed = true;
    else if (STOP_SIGNALS.includes(event)) signal = String(event);
    else if (event === "exit" && Number(args[0]) === 0 && !hasFailed) reportVerdict();
    return emit.call(this, event, ...args);
  };

  // With delete hooks the engine starts to delete on this call, without waiting for the exit. Old SDKs have neither.
  wrapFunction<() => Promise<void>>(
    () => load("./runtime/settings"),
    "signalAndWaitForShutdown",
    (announceEnd) => () => (!hasFailed && verdict() === COMPLETE ? announceEnd() : Promise.resolve()),
  );

  logPrintedErrors(load, console);
}

/** `main().catch(console.error)` exits with 0 wherever `main` threw. After a logged error, the engine deletes nothing. */
function logPrintedErrors(load: SdkLoader, console: Surroundings["console"]): void {
  let isLogged = false;
  console.error = new Proxy(console.error, {
    apply(print, self, args: unknown[]): void {
      Reflect.apply(print, self, args);
      if (isLogged || !args.some((arg) => arg instanceof Error)) return;
      isLogged = true;
      void load<{ error(message: string): Promise<void> }>("./log").error(
        "the program passed an exception to console.error, so it may not have declared everything. Use console.warn for one that does no harm.",
      );
    },
  });
}
