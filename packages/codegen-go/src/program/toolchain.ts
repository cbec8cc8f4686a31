import { devNull } from "node:os";
import { type CompileError, compilerErrors, type Toolchain } from "@purlin/codegen-core/program";
import { STYLE } from "./syntax.js";

export const toolchain: Toolchain = {
  extension: ".go",
  marker: STYLE.marker,
  async check(job) {
    const go = (name: string, ...args: string[]): Promise<CompileError[]> =>
      compilerErrors(
        { ...job, label: `\`go ${name}\``, command: "go", args: [name, ...args, "."] },
        /^(?:\.[/\\])?(?<path>\S+\.go):(?<line>\d+):\d+: (?<message>.*)/,
      );
    const errors = await go("build", "-buildvcs=false", "-o", devNull);
    // Formatting comes last, because an error is traced to its source by the line that the emitter gave it.
    return errors.length > 0 ? errors : go("fmt");
  },
};
