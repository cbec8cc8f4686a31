import type { GeneratedFile } from "@purlin/codegen-core";
import { borrowedBases, type ProgramEmitter } from "@purlin/codegen-core/program";
import { getOwn } from "@purlin/model";
import { distributionName, pypiVersion } from "../manifest.js";
import { ProgramFile } from "./file.js";
import { printComponent, printRoot } from "./statements.js";

export const emitter: ProgramEmitter = {
  runtime: { name: "python", options: { virtualenv: "venv" } },
  generate(project, request) {
    const files = [project.root, ...project.components].map((program) => new ProgramFile(project, program, request));
    const sources = files.map((file): GeneratedFile => [
      `${file.fileOf(file.program)}.py`,
      file.render(file.isComponent ? printComponent(file) : printRoot(file)),
    ]);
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
      ...(files.some((file) => file.uses("regex")) ? ["regex"] : []),
    ];
    return [
      ...sources,
      ["requirements.txt", `${[...new Set(requirements)].join("\n")}\n`],
      [".gitignore", "__pycache__/\nvenv/\n"],
    ];
  },
};
