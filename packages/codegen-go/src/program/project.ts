import type { GeneratedFile } from "@purlin/codegen-core";
import { borrowedBases, type ProgramEmitter } from "@purlin/codegen-core/program";
import { expressionsOf, type Project } from "@purlin/pcl";
import { layoutOf } from "../layout.js";
import { manifestOf } from "../manifest.js";
import { readRuntime } from "../runtime.js";
import { FOR_PROGRAMS } from "../versions.js";
import { ProgramFile, renderFile, type ProgramContext } from "./file.js";
import { parseHelpers } from "./helpers.js";
import { printComponent, printRoot } from "./statements.js";
import { toolchain } from "./toolchain.js";

const GRAPHEME_DEPENDENCY = { "github.com/rivo/uniseg": "v0.4.7" };

export const emitter: ProgramEmitter = {
  runtime: "go",
  toolchain,
  generate(project, request) {
    refuseGenerics(project, request.refuse);
    const shared: ProgramContext = {
      project,
      request,
      library: parseHelpers(readRuntime("program/helpers.go")),
      usedHelpers: new Set(),
    };
    const { library, usedHelpers } = shared;
    const helpers = (): string =>
      [...library.helpers].flatMap(([name, { source }]) => (usedHelpers.has(name) ? source : [])).join("\n\n");
    const isOneFile = !request.isProject && project.components.length === 0;
    const files = [project.root, ...project.components].map((program): GeneratedFile => {
      const file = new ProgramFile(shared, program);
      if (!file.isComponent)
        return [
          "main.go",
          file.render([printRoot(file), isOneFile && helpers()].filter(Boolean).join("\n\n"), isOneFile),
        ];
      // No underscores: Go treats files that end in `_test` or in a platform's name specially.
      return [`${file.className(program).toLowerCase().replaceAll("_", "-")}.go`, file.render(printComponent(file))];
    });
    if (usedHelpers.size > 0 && !isOneFile) files.push(["helpers.go", renderFile([...library.imports], helpers())]);
    if (!request.isProject) return files;
    const module = `program/${request.name.replace(/[^A-Za-z0-9]+/g, "-")}`.replace(/-$/, "");
    // Go follows only the main module's `replace` lines, so the base that an extension's SDK needs is named here too.
    const sdks = [...project.packages.map(({ schema }) => schema), ...borrowedBases(project)];
    return [
      ...files,
      [
        "go.mod",
        manifestOf(
          module,
          sdks,
          request.localDependencies,
          usedHelpers.has("length") ? GRAPHEME_DEPENDENCY : {},
          FOR_PROGRAMS,
        ),
      ],
    ];
  },
};

function refuseGenerics({ root, components, packages }: Project, refuse: ProgramContext["request"]["refuse"]): void {
  const generic = packages.find(({ schema }) => layoutOf(schema).generics === "only-generics");
  const nodes = [root, ...components].flatMap((program) => program.nodes);
  const node =
    nodes.find((it) => it.kind === "resource" && it.schema.package === generic?.schema) ??
    nodes.find((it) => expressionsOf(it).length > 0);
  if (generic && node)
    refuse(node.range, `the Go SDK of ${generic.schema.name} has only generic types, for which no program is written`);
}
