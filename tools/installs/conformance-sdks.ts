// The runtimes and the SDKs that the conformance suite's programs run on.
import { FOLDER, tool } from "../../e2e/conformance/tools.js";
import { SDKS } from "../../e2e/support/tool-paths.js";
import { conda, type Install, npm, virtualenv } from "./commands.js";

const WHEELS = [`pulumi==${SDKS.newest.python}`, "pulumi-policy==1.21.0", "flit_core", "regex"];
const uv = [tool("python/bin/uv"), "--quiet", "--cache-dir", tool("uv")] as const;

export const INSTALLS: Readonly<Record<string, Install>> = {
  "conformance-nodejs": {
    commands: [
      conda(`${FOLDER}/node`, "nodejs=22"),
      npm(
        `${FOLDER}/npm`,
        `@pulumi/pulumi@${SDKS.newest.node}`,
        "@pulumi/policy@1.21.0",
        "typescript@5",
        "@types/node@22",
      ),
    ],
  },
  "conformance-python": {
    commands: [
      ...virtualenv(`${FOLDER}/python`, "uv"),
      [tool("python/bin/pip"), "download", "--quiet", "--dest", tool("wheels"), ...WHEELS],
      [...uv, "pip", "install", "--python", tool("python"), "--no-index", "--find-links", tool("wheels"), ...WHEELS],
      // Each test has an environment of its own, which then finds its modules compiled.
      [tool("python/bin/python"), "-m", "compileall", "-qq", tool("uv")],
    ],
  },
};
