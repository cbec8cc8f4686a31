import { devNull } from "node:os";
import { compilerErrors, type Toolchain } from "@purlin/codegen-core/program";
import { STYLE } from "./syntax.js";

export const toolchain: Toolchain = {
  extension: ".go",
  marker: STYLE.marker,
  check: (job) =>
    compilerErrors(
      { ...job, label: "`go build`", command: "go", args: ["build", "-buildvcs=false", "-o", devNull, "."] },
      /^(?:\.[/\\])?(?<path>\S+\.go):(?<line>\d+):\d+: (?<message>.*)/,
    ),
};
