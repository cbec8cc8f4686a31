// OpenTofu and real providers, which install under `plugins` in the layout of a file-system mirror.
import { conda, type Install } from "./commands.js";

const PROVIDERS = ["random", "tls", "local", "null", "time"].map((name) => `terraform-provider-${name}`);

export const INSTALLS: Readonly<Record<string, Install>> = {
  terraform: { commands: [conda("terraform", "opentofu=1.11.5", ...PROVIDERS)] },
};
