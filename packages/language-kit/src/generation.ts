// The methods of a host that generate code, which they leave to its emitter.
import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { withEmitter, writeGenerated } from "@purlin/plugin-host";
import type { ComponentContext } from "@purlin/plugin-kit";
import type { CallContext, Handlers } from "@purlin/protocol";
import type { LanguageRuntimeDefinition, ProgramInfo } from "@purlin/protocol/pulumi/language";
import type { GeneratedProgram, GenerateProgramRequest } from "@purlin/protocol/purlin/v1/codegen";
import type { Job, Sdks } from "./language.js";

type Perform = <T>(
  request: { readonly info?: ProgramInfo | undefined; readonly directory?: string },
  call: CallContext,
  work: (job: Job) => Promise<T>,
) => Promise<T>;

export function generationMethods(
  sdks: Sdks,
  context: ComponentContext,
  perform: Perform,
): Handlers<typeof LanguageRuntimeDefinition> {
  const compile = (directory: string, into: string, { signal }: CallContext): Promise<void> =>
    withEmitter(sdks.emitter, context, (emitter) =>
      writeGenerated(into, emitter.compilePackage({ directory }, { signal })),
    );
  const program = (request: Partial<GenerateProgramRequest>, { signal }: CallContext): Promise<GeneratedProgram> =>
    withEmitter(sdks.emitter, context, (emitter) => emitter.generateProgram(request, { signal }));

  return {
    async generatePackage({ directory, extraFiles, loaderTarget, ...request }, call) {
      await withEmitter(sdks.emitter, context, (emitter) =>
        writeGenerated(
          directory,
          emitter.generatePackage({ ...request, loaderAddress: loaderTarget }, { signal: call.signal }),
        ),
      );
      await writeGenerated(
        directory,
        Object.entries(extraFiles).map(([path, text]) => ({ path, text })),
      );
      if (!request.local) await sdks.adaptToRepository?.(directory);
      const compiled = request.local && sdks.compiledFolder && join(directory, sdks.compiledFolder);
      // An emitter may have written the compiled form of its own files, but it knows nothing of the extra ones.
      if (compiled && (!existsSync(compiled) || Object.keys(extraFiles).length > 0))
        await compile(directory, compiled, call);
      return {};
    },
    pack: ({ packageDirectory: directory, destinationDirectory }, call) =>
      perform({ directory }, call, async (job) => {
        await mkdir(destinationDirectory, { recursive: true });
        return { artifactPath: await sdks.pack(job, destinationDirectory, (into) => compile(directory, into, call)) };
      }),
    link: (request, call) =>
      perform(request, call, async (job) => {
        // One without a path is the published core SDK, which the program names already.
        const linked = request.packages
          .filter(({ path }) => path !== "")
          .map(({ package: plugin, path }) => {
            const { name = "", version = "" } = plugin?.parameterization ?? plugin?.extension ?? plugin ?? {};
            return { name, version, path: resolve(job.rootDirectory, path) };
          });
        return { importInstructions: (await sdks.link(job, linked)).map((line) => `${line}\n`).join("") };
      }),
    async generateProgram({ source, loaderTarget, strict }, call) {
      const { files, diagnostics } = await program({ sources: source, loaderAddress: loaderTarget, strict }, call);
      return { diagnostics, source: Object.fromEntries(files.map(({ path, text }) => [path, Buffer.from(text)])) };
    },
    async generateProject({ loaderTarget, ...request }, call) {
      const { files, diagnostics } = await program({ ...request, loaderAddress: loaderTarget }, call);
      await writeGenerated(request.targetDirectory, files);
      return { diagnostics };
    },
  };
}
