// The servers, peers, toolchains and SDKs of the integration tests, each from its published package.
import { SDKS, WHEELS } from "../../e2e/support/tool-paths.js";
import { nodeSdkRange } from "../../packages/model/src/sdk-range.js";
import { at, type Command, conda, type Install, npm, read, virtualenv } from "./commands.js";

const TEMPLATES = "packages/package-tools/templates";
const GO_FIXTURES = "e2e/fixtures/languages/go";

/** Fills Go's caches, so that a test has only to link. Without a version, it has the template's. */
function goModule(folder: string, sources: readonly string[], version?: string): Install {
  const manifest = read(`${TEMPLATES}/project/go/go.mod`).replace("${PROJECT}", "program");
  return {
    files: {
      [`${folder}/go.mod`]: version ? manifest.replace(/v3\.\d+\.\d+/, `v${version}`) : manifest,
      ...Object.fromEntries(
        sources.map((source) => [`${folder}/${source}/main.go`, read(`${GO_FIXTURES}/${source}/main.go`)]),
      ),
    },
    commands: [
      ["go", "-C", at(folder), "mod", "tidy"],
      ["go", "-C", at(folder), "build", "-buildvcs=false", "-o", "bin/", "./..."],
    ],
  };
}

/** Fills the caches of the package managers with what the templates ask for, on any version of Node. */
function nodeTemplates(): Install {
  const manifest = (template: string): string =>
    read(`${TEMPLATES}/${template}/package.json`)
      .replace("${PROJECT}", "cache")
      .replace("${SDK_RANGE}", nodeSdkRange());
  const folders = {
    npm: "project/typescript",
    pnpm: "project/typescript",
    yarn: "project/typescript",
    policy: "policy/typescript",
  };
  return {
    files: Object.fromEntries(
      Object.entries(folders).map(([folder, template]) => [`templates/${folder}/package.json`, manifest(template)]),
    ),
    commands: [
      npm("managers", "pnpm@10.34.9", "yarn@1.22.22"),
      npm("templates/npm"),
      npm("templates/policy"),
      [at("managers/node_modules/.bin/pnpm"), "install", "--dir", at("templates/pnpm")],
      [at("managers/node_modules/.bin/yarn"), "install", "--cwd", at("templates/yarn")],
    ],
  };
}

export const INSTALLS: Readonly<Record<string, Install>> = {
  conda: {
    commands: [
      conda("conda", "pulumi-core=3.125.0", "minio-server=2025.01.20", "vault=2.0.1", "postgresql"),
      // Only for Pulumi's own Python host.
      [...conda("python-host", "pulumi-sdk-python=3.125.0"), "--no-deps"],
      conda("node", "nodejs=24"),
    ],
  },
  npm: {
    commands: [
      npm("azurite", "azurite@3.35.0"),
      npm("oldest-sdk", `@pulumi/pulumi@${SDKS.oldest.node}`),
      npm("newest-sdk", `@pulumi/pulumi@${SDKS.newest.node}`),
    ],
  },
  "npm-templates": nodeTemplates(),
  pip: {
    commands: [
      ...virtualenv(
        "python",
        "moto>=5,<6",
        "flask",
        "flask-cors",
        `pulumi==${SDKS.newest.python}`,
        "pulumi-policy==1.21.0",
        "mypy",
        "ruff",
        "debugpy",
      ),
      ...virtualenv("python-oldest", `pulumi==${SDKS.oldest.python}`),
      ...virtualenv("python-managers", "uv", "poetry"),
      [
        at("python/bin/pip"),
        "download",
        "--quiet",
        "--dest",
        WHEELS,
        `pulumi==${SDKS.newest.python}`,
        "pulumi-policy==1.21.0",
        "flit_core",
      ],
    ],
  },
  go: {
    commands: [
      ["go", "install", "github.com/fsouza/fake-gcs-server@v1.56.1"],
      ["go", "install", "github.com/go-delve/delve/cmd/dlv@v1.27.2"],
    ],
  },
  // The tests take the one on PATH.
  browser: {
    commands: [
      ["sh", "-c", "command -v chromium || (apt-get update && apt-get install --yes --no-install-recommends chromium)"],
    ],
  },
  "go-template": goModule("go-template", ["program", "component", "automation"]),
  "go-oldest": goModule("go-oldest", ["program"], SDKS.oldest.go),
};

/** This is built from the repository, so it runs each time. Go's cache makes that quick. */
export const BUILDS: readonly Command[] = [
  ["go", "-C", "e2e/fixtures/bridged", "build", "-buildvcs=false", "-o", at("bridged/pulumi-resource-notes"), "."],
];
