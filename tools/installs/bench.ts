// What the comparison with Pulumi runs on, beside the tools of the integration tests.
import { nodeSdkRange } from "../../packages/model/src/sdk-range.js";
import { at, type Install, npm, read } from "./commands.js";

const manifest = read("packages/package-tools/templates/project/go/go.mod").replace("${PROJECT}", "bench");
const NODE_PACKAGES = [`@pulumi/pulumi@${nodeSdkRange()}`, "typescript@5", "@types/node@20"];

export const INSTALLS: Readonly<Record<string, Install>> = {
  "bench-node": {
    commands: [npm("bench/node", ...NODE_PACKAGES), npm("bench/aws", ...NODE_PACKAGES, "@pulumi/aws@7.48.0")],
  },
  "bench-kubernetes": {
    // Its install script would download the provider.
    commands: [npm("bench/kubernetes", "--ignore-scripts", ...NODE_PACKAGES, "@pulumi/kubernetes@4.34.2")],
  },
  "bench-provider": {
    files: { "bench/provider/go.mod": manifest, "bench/provider/main.go": read("bench/compare/provider/main.go") },
    commands: [
      ["go", "-C", at("bench/provider"), "mod", "tidy"],
      ["go", "-C", at("bench/provider"), "build", "-buildvcs=false", "-o", "pulumi-resource-bench", "."],
    ],
  },
};
