export const CORE_MODULE = "github.com/pulumi/pulumi/sdk/v3";
/** The oldest that has all that the generated code calls, and the Go that it needs. */
export const CORE_VERSION = "v3.260.0";
export const GO_VERSION = "1.25";
