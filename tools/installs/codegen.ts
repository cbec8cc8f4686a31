// What checks generated SDKs, and the published ones that they are compared with.
import { PUBLISHED } from "../../e2e/codegen/published.js";
import { CORE_MODULE, CORE_VERSION, GO_VERSION } from "../../packages/codegen-go/src/versions.js";
import { at, type Install, npm, read } from "./commands.js";

const published = Object.entries(PUBLISHED);
const goProgram = (imports: readonly string[]): string =>
  `package cache\n\nimport (\n${imports.map((path) => `\t_ "${path}"\n`).join("")})\n`;
const CORE_PACKAGES = ["pulumi", "pulumi/config", "pulumi/internals", "pulumix"].map(
  (name) => `${CORE_MODULE}/go/${name}`,
);

export const INSTALLS: Readonly<Record<string, Install>> = {
  "codegen-node": {
    commands: [
      npm(
        "codegen/node",
        ...["pyright@1.1.414", "@pulumi/pulumi@3.248.0", "@types/node@20"],
        ...published.map(([name, { version }]) => `@pulumi/${name}@${version}`),
      ),
    ],
  },
  "codegen-python": {
    commands: [
      [
        ...([
          "python3",
          "-m",
          "pip",
          "install",
          "--quiet",
          "--no-deps",
          "--upgrade",
          "--target",
          at("codegen/python"),
        ] as const),
        "parver",
        "arpeggio",
        "attrs",
        ...published.map(([name, { version }]) => `pulumi-${name}==${version}`),
      ],
    ],
  },
  // A program that has a generated SDK, so that Go's cache has all that `go mod tidy` asks for in one.
  "codegen-go": {
    files: {
      "codegen/go/go.mod":
        read("packages/package-tools/templates/project/go/go.mod").replace("${PROJECT}", "cache") +
        "\nreplace example.com/sdk => ./sdk\n",
      "codegen/go/cache.go": goProgram(["example.com/sdk"]),
      "codegen/go/sdk/go.mod": `module example.com/sdk\n\ngo ${GO_VERSION}\n\nrequire ${CORE_MODULE} ${CORE_VERSION}\n`,
      "codegen/go/sdk/cache.go": goProgram(CORE_PACKAGES),
    },
    commands: [
      ["go", "-C", at("codegen/go"), "mod", "tidy"],
      // A generated SDK is also built alone, on the version that it asks for.
      ["go", "-C", at("codegen/go/sdk"), "mod", "tidy"],
      ["go", "-C", at("codegen/go"), "vet", "."],
      ["go", "mod", "download", ...published.map(([, { goModule, version }]) => `${goModule}@v${version}`)],
    ],
  },
};
