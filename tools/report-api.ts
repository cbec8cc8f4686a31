// Writes into `api` what each documented entry point exports, from its built types. With --check, it fails on any difference.
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { CompilerState, Extractor, ExtractorConfig, ExtractorLogLevel } from "@microsoft/api-extractor";
import { publishedWorkspaces } from "./workspaces.js";

const REPORTS = resolve("api");
/** The entry points that the manual shows. Every other export is for Purlin's own packages. buf guards the stubs. */
const DOCUMENTED = [
  "@purlin/automation",
  "@purlin/codegen-core",
  "@purlin/codegen-core/program",
  "@purlin/language-kit",
  "@purlin/plugin-kit",
  "@purlin/protocol",
];
/** The options and the tools that `@purlin/automation` exports are declared in these, and are reported as its own. */
const INLINED = ["@purlin/package-tools", "@purlin/spec"];
const SILENT = { default: { logLevel: ExtractorLogLevel.None } };

function configFor(folder: string, subpath: string, types: string): ExtractorConfig {
  const projectFolder = resolve(folder);
  return ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(projectFolder, "package.json"),
    configObject: {
      projectFolder,
      mainEntryPointFilePath: join(projectFolder, types),
      bundledPackages: INLINED,
      newlineKind: "lf",
      compiler: { overrideTsconfig: { extends: resolve("tsconfig.base.json"), files: [types] } },
      apiReport: {
        enabled: true,
        includeForgottenExports: true,
        reportFileName: join(basename(folder), subpath).replaceAll("/", "."),
        reportFolder: REPORTS,
        reportTempFolder: resolve(".cache/api"),
      },
      messages: { extractorMessageReporting: SILENT, tsdocMessageReporting: SILENT },
    },
  });
}

const configs = publishedWorkspaces().flatMap(({ folder, manifest }) =>
  Object.entries(manifest.exports).flatMap(([subpath, { types }]) =>
    types && DOCUMENTED.includes(join(manifest.name, subpath)) ? [configFor(folder, subpath, types)] : [],
  ),
);
if (configs.length !== DOCUMENTED.length) throw new Error("A documented entry point is no longer exported.");
const isCheck = process.argv.includes("--check");
const additionalEntryPoints = configs.map(({ mainEntryPointFilePath }) => mainEntryPointFilePath);
const compilerState = configs[0] && CompilerState.create(configs[0], { additionalEntryPoints });
mkdirSync(REPORTS, { recursive: true });

const reportOf = (config: ExtractorConfig): string => config.reportConfigs[0]?.fileName ?? "";
const left = readdirSync(REPORTS).filter((name) => !configs.map(reportOf).includes(name));
const changed = configs.filter((config) => {
  const { succeeded } = Extractor.invoke(config, {
    compilerState,
    localBuild: !isCheck,
    printApiReportDiff: isCheck,
    messageCallback: (message) => (message.handled = message.logLevel === ExtractorLogLevel.Info || !isCheck),
  });
  return !succeeded;
});
if (!isCheck) for (const name of left) rmSync(join(REPORTS, name));
if (changed.length > 0 || (isCheck && left.length > 0)) {
  console.error(`The API differs from api/: ${[...changed.map(reportOf), ...left].join(", ")}.`);
  console.error(
    "What was released has to keep working. If it does, run `npm run guards:update` and commit the result.",
  );
  process.exitCode = 1;
}
