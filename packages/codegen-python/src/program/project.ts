import type { GeneratedFile } from "@purlin/codegen-core";
import { borrowedBases, type ProgramEmitter } from "@purlin/codegen-core/program";
import { getOwn } from "@purlin/model";
import { distributionName, pypiVersion } from "../manifest.js";
import { HELPERS_MODULE, ProgramFile } from "./file.js";
import { printComponent, printRoot } from "./statements.js";
import { toolchain } from "./toolchain.js";

export const emitter: ProgramEmitter = {
  runtime: { name: "python", options: { virtualenv: "venv" } },
  toolchain,
  generate(project, request) {
    // Code that is to be pasted into a program has to be one file.
    const shared =
      request.isProject || project.components.length > 0 ? new ProgramFile(project, project.root, request) : undefined;
    const files = [project.root, ...project.components].map((program) => new ProgramFile(project, program, request));
    const sources = files.map((file): GeneratedFile => [
      `${file.fileOf(file.program)}.py`,
      file.render(file.isComponent ? printComponent(file) : printRoot(file), shared),
    ]);
    if (shared?.helpers.names.length) sources.push([`${HELPERS_MODULE}.py`, shared.render("")]);
    if (!request.isProject) return sources;
    const local = (name: string): string | undefined => getOwn(request.localDependencies, name);
    const requirements = [
      local("pulumi") ?? "pulumi>=3.248.0,<4",
      ...project.packages.map(
        ({ schema }) =>
          local(schema.name) ?? distributionName(schema) + (schema.version ? `==${pypiVersion(schema.version)}` : ""),
      ),
      // An extension's SDK needs its base's, and pip would look for that in the index.
      ...borrowedBases(project).flatMap(({ name }) => local(name) ?? []),
      ...(shared?.uses("regex") ? ["regex"] : []),
    ];
    return [
      ...sources,
      ["requirements.txt", `${[...new Set(requirements)].join("\n")}\n`],
      [".gitignore", "__pycache__/\nvenv/\n"],
    ];
  },
};
