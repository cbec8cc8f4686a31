// Components reach each other only through gRPC stubs. Every other package is a library.
const COMPONENT =
  "^packages/(engine|backend-[^/]+|language-(?!kit)[^/]+|codegen-(?!core)[^/]+|provider-[^/]+|converter-[^/]+|server)/";

const forbid = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    forbid("no-import-of-a-component", { path: "^packages/([^/]+)/" }, { path: COMPONENT, pathNot: "^packages/$1/" }),
    forbid("drivers-stay-on-top", { pathNot: "^packages/(cli|automation)/" }, { path: "^packages/(cli|automation)/" }),
    forbid(
      "tools-below-automation",
      { pathNot: "^packages/(cli|automation|package-tools)/" },
      { path: "^packages/package-tools/" },
    ),
    forbid("automation-below-cli", { path: "^packages/automation/" }, { path: "^packages/cli/" }),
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
    forbid("no-cycles", {}, { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } }),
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
