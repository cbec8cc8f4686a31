// Components reach each other only through gRPC stubs. Every other package is a library.
const COMPONENT =
  "^packages/(engine|backend-[^/]+|language-(?!kit)[^/]+|codegen-(?!core)[^/]+|provider-[^/]+|converter-[^/]+|server)/";

// From the bottom up. A package imports only from layers below its own. Components, and any package that is not
// listed, are at "*".
const LAYERS = [
  "model|hcl",
  "http|display",
  "spec|stack-graph|pull-requests|protocol|workspace|assets|schema|terraform-functions",
  "plugin-kit|pcl|environments",
  "plugin-host|telemetry|secrets|codegen-core|terraform-config",
  "plugin-host|telemetry|secrets|codegen-core|terraform-config",
  "console|language-kit|environment-providers|terraform-registry|terraform-state",
  "*",
  "package-tools|runner",
  "automation",
  "cli",
];

const forbid = (name, from, to) => ({ name, severity: "error", from, to });
const packages = (names) => `^packages/(${names})/`;
const listed = (layers) => layers.filter((layer) => layer !== "*").join("|");

const layerRules = LAYERS.map((layer, at) => {
  const from =
    layer === "*" ? { path: packages("[^/]+"), pathNot: packages(listed(LAYERS)) } : { path: packages(layer) };
  const below = LAYERS.slice(0, at);
  const to = below.includes("*")
    ? { path: packages(listed(LAYERS.slice(at))), pathNot: "^packages/$1/" }
    : { path: "^packages/", pathNot: packages(listed(["$1", ...below])) };
  return forbid("imports-only-from-lower-layers", from, to);
});

export default {
  forbidden: [
    forbid("no-import-of-a-component", { path: "^packages/([^/]+)/" }, { path: COMPONENT, pathNot: "^packages/$1/" }),
    ...layerRules,
    forbid(
      "opentelemetry-only-in-telemetry",
      { pathNot: packages("telemetry") },
      { path: "node_modules/@opentelemetry/" },
    ),
    forbid(
      "no-relative-import-across-packages",
      { path: "^packages/([^/]+)/" },
      { path: "^packages/", pathNot: "^packages/$1/", dependencyTypes: ["local"] },
    ),
    forbid(
      "no-io-in-model-or-engine",
      { path: "^packages/(model|engine)/" },
      { path: "^(node:)?(fs|fs/promises|child_process|net|http|https|tty)$" },
    ),
    forbid("no-pulumi-at-run-time", {}, { path: "node_modules/@pulumi/", dependencyTypesNot: ["type-only"] }),
    // An optional peer is reported as both a peer and undeclared.
    forbid(
      "declared-dependencies-only",
      {},
      { dependencyTypes: ["npm-no-pkg", "npm-unknown"], dependencyTypesNot: ["npm-peer"] },
    ),
    forbid("no-unresolved-import", {}, { couldNotResolve: true }),
    forbid("no-cycles", {}, { circular: true }),
    {
      ...forbid("no-cycles-between-folders", { path: "^packages/" }, { circular: true }),
      scope: "folder",
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["@purlin/source", "import", "node", "default"],
    },
  },
};
