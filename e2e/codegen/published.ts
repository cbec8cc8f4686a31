/** The releases whose SDKs ours are compared with. */
export const PUBLISHED = {
  random: { version: "4.21.1", goModule: "github.com/pulumi/pulumi-random/sdk/v4" },
  tls: { version: "5.5.1", goModule: "github.com/pulumi/pulumi-tls/sdk/v5" },
  command: { version: "1.2.1", goModule: "github.com/pulumi/pulumi-command/sdk" },
} as const;
