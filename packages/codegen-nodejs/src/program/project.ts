import type { GeneratedFile } from "@purlin/codegen-core";
import type { ProgramEmitter, ProgramRequest } from "@purlin/codegen-core/program";
import { getOwn, nodeSdkRange } from "@purlin/model";
import type { Program, Project } from "@purlin/pcl";
import { layoutOf } from "../layout.js";
import { HELPERS_MODULE, ProgramFile } from "./file.js";
import { printComponent, printRoot } from "./statements.js";
import { toolchain } from "./toolchain.js";

const COMPILER_OPTIONS = {
  strict: true,
  target: "es2022",
  module: "nodenext",
  moduleResolution: "nodenext",
  skipLibCheck: true,
  sourceMap: true,
};

export const emitter: ProgramEmitter = {
  runtime: "nodejs",
  toolchain,
  generate(project, request) {
    // Code that is to be pasted into a program has to be one file.
    const shared =
      request.isProject || project.components.length > 0 ? new ProgramFile(project, project.root, request) : undefined;
    function print(program: Program, isAsync = false): GeneratedFile {
      const file = new ProgramFile(project, program, request);
      const body = file.isComponent ? printComponent(file) : printRoot(file, isAsync);
      return file.hasAwaited && !isAsync
        ? print(program, true)
        : [`${file.fileOf(program)}.ts`, file.render(body, shared)];
    }
    const sources = [project.root, ...project.components].map((program) => print(program));
    if (shared?.helpers.names.length) sources.push([`${HELPERS_MODULE}.ts`, shared.renderHelpers()]);
    return request.isProject ? [...sources, ...projectFiles(project, request)] : sources;
  },
};

function projectFiles({ packages }: Project, { name, localDependencies }: ProgramRequest): GeneratedFile[] {
  const source = (own: string, range: string): string => {
    const path = getOwn(localDependencies, own);
    return path ? `file:${path}` : range;
  };
  const sdks = packages.map(({ schema }): [string, string] => [
    layoutOf(schema).packageName,
    source(schema.name, schema.version ?? "*"),
  ]);
  const manifest = {
    name: name.toLowerCase().replace(/[^\w.-]+|^[._]/g, "-"),
    private: true,
    main: "index.ts",
    dependencies: { "@pulumi/pulumi": source("pulumi", nodeSdkRange()), ...Object.fromEntries(sdks) },
    devDependencies: { "@types/node": "^20.0.0", typescript: "^5.0.0" },
  };
  const json = (value: object): string => `${JSON.stringify(value, null, 4)}\n`;
  return [
    ["package.json", json(manifest)],
    ["tsconfig.json", json({ compilerOptions: COMPILER_OPTIONS, files: ["index.ts"] })],
    [".gitignore", "node_modules/\n"],
  ];
}
