// The compiling for one run: the entry point before the program starts, and other files when it loads them.
import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import type { Job } from "@purlin/language-kit";
import { messageOf, PurlinError } from "@purlin/model";
import type { SupervisedProcess } from "@purlin/plugin-kit";
import { COMPILER_DESCRIPTORS } from "./in-program/plan.js";
import type { Launch } from "./launch.js";
import { chooseTypeScript } from "./typescript/choose.js";
import { CompilerClient } from "./typescript/compiler-client.js";
import type { TypeScriptPlan } from "./typescript/plan.js";
import { type Compilation, compileFailure, jsonLine } from "./typescript/settings.js";

interface Begun {
  readonly client: CompilerClient;
  readonly entry: string | undefined;
  readonly compilation: Promise<Compilation> | undefined;
}

export class ProgramCompiler {
  #begun: Begun | undefined;
  /** The settings of the last call have to win. */
  #lastChoice: Promise<unknown> = Promise.resolve();

  /**
   * Compiles the entry point, so that a type error stops a run before its first step. A second call with the same
   * settings takes the result of the first.
   */
  async plan(
    job: Job,
    { options, compilers, node }: Pick<Launch, "options" | "compilers" | "node">,
  ): Promise<TypeScriptPlan> {
    if (!compilers || !options.typescript) return {};
    const choice = this.#lastChoice.then(() => chooseTypeScript({ options, compilers, node }, job));
    this.#lastChoice = choice.catch(() => undefined);
    const { entry, ...plan } = await choice;
    const settings = plan.typescript;
    if (!settings) return plan;
    if (job.signal.aborted) throw new PurlinError("CANCELLED", "the TypeScript compiler was cancelled");
    let begun = this.#begun;
    if (!begun || begun.entry !== entry || JSON.stringify(begun.client.settings) !== JSON.stringify(settings)) {
      void this.close();
      const client = new CompilerClient(settings, job.env);
      this.#begun = begun = { client, entry, compilation: entry === undefined ? undefined : client.compile(entry) };
    }
    job.signal.addEventListener("abort", () => void this.close());
    const { errors, code } = (await begun.compilation) ?? {};
    if (errors) throw new PurlinError("COMPILE_FAILED", compileFailure(errors));
    return { typescript: { ...settings, ...(code && { code }) } };
  }

  /** Answers the launcher, which names a file on each line. */
  serve({ child }: SupervisedProcess): void {
    for (const descriptor of Object.values(COMPILER_DESCRIPTORS)) {
      const channel = (child.stdio as unknown[])[descriptor] as Duplex;
      createInterface({ input: channel.on("error", () => undefined) })
        .on("error", () => undefined)
        .on("line", (line) => void this.#answer(line).then((answer) => channel.write(jsonLine(answer))));
    }
  }

  async close(): Promise<void> {
    await this.#begun?.client.close();
  }

  async #answer(line: string): Promise<Compilation> {
    try {
      const { code = {}, errors = "" } = (await this.#begun?.client.compile(JSON.parse(line) as string)) ?? {};
      return { code, errors };
    } catch (error) {
      return { code: {}, errors: messageOf(error) };
    }
  }
}
