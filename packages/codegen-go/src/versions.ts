export const CORE_MODULE = "github.com/pulumi/pulumi/sdk/v3";
/** The oldest core SDK that has everything the generated code calls, and the Go version that it requires. */
export const CORE_VERSION = "v3.260.0";
export const GO_VERSION = "1.25";
/** What a generated program asks for, as a new project does. */
export const FOR_PROGRAMS = { core: "v3.281.0", go: "1.26.6" } as const;
