import type { ImportSpec as EngineImportSpec } from "@purlin/protocol/purlin/v1/deployment";

/** One existing object to import. Only its type and its name are required. */
export type ImportSpec = Pick<EngineImportSpec, "type" | "name"> & {
  readonly [K in keyof EngineImportSpec]?: EngineImportSpec[K] | undefined;
};
