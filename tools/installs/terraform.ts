// OpenTofu and real providers, which install under `plugins` in the layout of a file-system mirror.
import { IS_LONG } from "../../e2e/support/sample.js";
import { at, type Command, conda, type Install } from "./commands.js";

const PROVIDERS = ["random", "tls", "local", "null", "time"].map((name) => `terraform-provider-${name}`);

export const INSTALLS: Readonly<Record<string, Install>> = {
  terraform: { commands: [conda("terraform", "opentofu=1.11.5", ...PROVIDERS)] },
  // Its executable has 1.3 GB.
  ...(IS_LONG && {
    "terraform-aws": { commands: [conda("terraform-aws", "terraform-provider-aws=6.46.0")] },
  }),
};

export const BUILDS: readonly Command[] = [
  [
    "go",
    "-C",
    "e2e/fixtures/terraform-providers",
    "build",
    "-buildvcs=false",
    "-o",
    at("terraform-fixtures/provider"),
    ".",
  ],
];
