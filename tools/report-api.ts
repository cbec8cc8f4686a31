// Writes into `api` what each package exports, from its built types. With --check, it fails on any difference.
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { CompilerState, Extractor, ExtractorConfig, ExtractorLogLevel } from "@microsoft/api-extractor";
import { publishedWorkspaces } from "./workspaces.js";

const REPORTS = resolve("api");
/** Scripts export nothing, a component exports one function of plugin-kit's type, and buf guards the stubs. */
const NOT_REPORTED =
  /\*|^\.\/(main|boot|component|heartbeat|launcher|compiler|dynamic-provider|esm-hooks|plain-errors)$/;
const SILENT = { default: { logLevel: ExtractorLogLevel.None } };

function configFor(folder: string, subpath: string, types: string): ExtractorConfig {
  const projectFolder = resolve(folder);
  return ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(projectFolder, "package.json"),
    configObject: {
      projectFolder,
      mainEntryPointFilePath: join(projectFolder, types),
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
    types && !NOT_REPORTED.test(subpath) ? [configFor(folder, subpath, types)] : [],
  ),
);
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
