import { writeFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";
import { type ComponentContext, isInside } from "@purlin/plugin-kit";
import { type Client, createClient } from "@purlin/protocol";
import type { CodegenDefinition } from "@purlin/protocol/purlin/v1/codegen";
import { startComponent } from "./start-component.js";

type Generated = { readonly path: string; readonly text: string | Uint8Array };

/** Starts `@purlin/codegen-<name>`. */
export async function withEmitter<T>(
  name: string,
  context: ComponentContext,
  work: (emitter: Client<typeof CodegenDefinition>) => Promise<T>,
): Promise<T> {
  const definition = (await import("@purlin/protocol/purlin/v1/codegen")).CodegenDefinition;
  const running = await startComponent(`codegen-${name}`, { ...context, args: [] });
  const channel = context.network.connect(running.address);
  try {
    return await work(createClient(definition, channel));
  } finally {
    channel.close();
    await running.stop();
  }
}

export async function writeGenerated(
  directory: string,
  files: Iterable<Generated> | AsyncIterable<Generated>,
): Promise<void> {
  const folders = new Set<string>();
  for await (const { path, text } of files) {
    const target = resolve(directory, path);
    if (!isInside(dirname(target), directory))
      throw new PurlinError(
        "FILE_UNWRITABLE",
        `the generated file ${JSON.stringify(path)} would lie outside ${directory}`,
      );
    try {
      if (!folders.has(dirname(target))) await mkdir(dirname(target), { recursive: true });
      folders.add(dirname(target));
      // For thousands of small files, the thread pool costs more than the writes. The pause lets signals in.
      writeFileSync(target, text);
      await setImmediate();
    } catch (error) {
      if (!errnoOf(error)) throw error;
      throw new PurlinError("FILE_UNWRITABLE", `${target} cannot be written: ${messageOf(error)}`);
    }
  }
}
