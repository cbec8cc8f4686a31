// Decides whether the program got to its end. An exit code of 0 does not prove that: Node also gives it after
// `process.exit(0)`, and when all that is left is a promise that nothing will settle. The engine would then delete
// the resources that the program had not declared yet.
import type { EventEmitter } from "node:events";
import { COMPLETE } from "./plan.js";
import { ERROR_EVENTS, observeBun, observeNode, STOP_SIGNALS } from "./process-events.js";
import { type SdkLoader, wrapFunction } from "./sdk-loader.js";
import { watchSdkWork } from "./sdk-work.js";

export interface Surroundings {
  readonly process: EventEmitter;
  readonly isBun?: boolean;
  readonly console: Pick<Console, "error" | "warn">;
  /** Sends the verdict to the host. */
  readonly report: (verdict: string) => unknown;
}

export function watchCompletion(load: SdkLoader, { process, isBun, console, report }: Surroundings): void {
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

  (isBun ? observeBun : observeNode)(process, (event, code) => {
    if (event === "beforeExit") hasRunOutOfWork = true;
    else if (ERROR_EVENTS.includes(String(event))) hasFailed = true;
    else if (STOP_SIGNALS.includes(String(event))) signal = String(event);
    else if (event === "exit" && Number(code) === 0 && !hasFailed) reportVerdict();
  });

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
