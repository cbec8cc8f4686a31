// A program around the journal replay in Pulumi's Go module.
import { join } from "node:path";
import { FOLDER, tool, VERSION } from "../../e2e/conformance/tools.js";
import { type Install, read } from "./commands.js";

const SOURCE = join(import.meta.dirname, "../../e2e/server/fixtures/replayer.go");

export const INSTALLS: Readonly<Record<string, Install>> = {
  "conformance-replayer": {
    files: {
      [`${FOLDER}/replayer/go.mod`]: `module replayer\n\ngo 1.26.6\n\nrequire github.com/pulumi/pulumi/pkg/v3 v${VERSION}\n`,
      [`${FOLDER}/replayer/main.go`]: read(SOURCE),
    },
    commands: [["go", "-C", tool("replayer"), "build", "-mod=mod", "-buildvcs=false", "-ldflags=-s -w", "-o", "bin/"]],
  },
};
