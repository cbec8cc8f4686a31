// OpenTofu and real providers, which conda-forge lays out as a file-system mirror.
import { conda, type Install } from "./commands.js";

const PROVIDERS = ["random=3.9.0", "tls=4.3.0", "local=2.9.0", "null=3.3.0", "time=0.14.0"];

export const INSTALLS: Readonly<Record<string, Install>> = {
  terraform: {
    commands: [conda("terraform", "opentofu=1.11.5", ...PROVIDERS.map((name) => `terraform-provider-${name}`))],
  },
  // It unpacks to 1 GB.
  ...(process.env.PURLIN_LONG && {
    "terraform-aws": { commands: [conda("terraform-aws", "terraform-provider-aws=6.46.0")] },
  }),
};
