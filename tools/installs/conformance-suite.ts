// Pulumi's conformance suite. Its module has `replace` lines, which `go install` refuses, so one of ours requires it.
import { FOLDER, tool, VERSION } from "../../e2e/conformance/tools.js";
import type { Install } from "./commands.js";

const MODULE = "github.com/pulumi/pulumi/pkg/v3";
const COMMAND = `${MODULE}/testing/pulumi-test-language`;

export const INSTALLS: Readonly<Record<string, Install>> = {
  "conformance-suite": {
    files: { [`${FOLDER}/suite/go.mod`]: `module suite\n\ngo 1.26.6\n\nrequire ${MODULE} v${VERSION}\n` },
    commands: [
      ["go", "-C", tool("suite"), "build", "-mod=mod", "-buildvcs=false", "-ldflags=-s -w", "-o", "bin/", COMMAND],
    ],
  },
};
