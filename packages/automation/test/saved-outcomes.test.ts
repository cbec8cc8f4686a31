import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createUrn, encodeOutcomes, findOutcomes, jsonSize, PurlinError, type StoredDeployment } from "@purlin/model";
import { fromStateChunks, toStateChunks } from "@purlin/protocol";
import type { StateChunk } from "@purlin/protocol/purlin/v1/backend";
import type { Stack } from "../src/stack.js";
import { removeStack } from "../src/stacks/life-cycle.js";
import { findOutcomesFiles, newOutcomesFile } from "../src/state/saved-outcomes.js";
import { recordSavedOutcomes } from "../src/state/update.js";

const root = mkdtempSync(join(tmpdir(), "purlin-saved-"));
afterAll(() => rmSync(root, { recursive: true }));

const KEY = Buffer.alloc(32, 1).toString("base64");
const secretsProvider = { type: "service" };
const type = "test:index:Thing";
const thing = (name: string, bytes: number) => ({
  urn: createUrn({ stack: "dev", project: "p", type, name }),
  type,
  custom: true,
  id: `${name}-1`,
  outputs: { blob: "x".repeat(bytes) },
});

/** A stack on a backend in memory, with the outcomes of two creates saved for it. */
function stackWithSavedOutcomes(maxBytes = Infinity) {
  const backend = { state: { secrets_providers: secretsProvider } as StoredDeployment, removedWith: [] as unknown[] };
  const client = {
    beginUpdate: async () => ({ updateId: "1", notices: [] }),
    readState: () => toStateChunks(backend.state),
    async replaceState(requests: { chunk: StateChunk }[]) {
      const state = await fromStateChunks(requests.map(({ chunk }) => chunk));
      if (jsonSize(state) > maxBytes) throw new PurlinError("STATE_TOO_LARGE", "too large");
      backend.state = state;
    },
    endUpdate: async () => undefined,
    removeStack: async () => backend.removedWith.push(backend.state.resources?.length ?? 0),
  };
  const home = mkdtempSync(join(root, "home-"));
  const inFolder = (cwd: string) =>
    ({
      workspace: {
        options: { env: {} },
        home: { path: home },
        resolve: (path: string) => join(cwd, path),
        notify: () => undefined,
        keyring: { open: () => ({ decrypt: async (texts: string[]) => texts }) },
      },
      backend: { client, info: { url: "file://./state" } },
      name: { organization: "o", project: "p", stack: "dev" },
    }) as unknown as Stack;
  const stack = inFolder("/one");
  const file = newOutcomesFile(stack);
  const resources = [thing("small", 10), thing("large", 100_000)];
  mkdirSync(dirname(file), { recursive: true });
  const outcomes = findOutcomes({}, { resources }, resources);
  writeFileSync(file, encodeOutcomes(outcomes, { key: KEY, encryptedKey: KEY, secretsProvider }));
  return { stack, inFolder, file, backend };
}

test("an object whose outputs the backend refuses is recorded without them", async () => {
  const { stack, file, backend } = stackWithSavedOutcomes(50_000);
  await recordSavedOutcomes(stack);
  expect(backend.state.resources).toEqual([thing("small", 10), { ...thing("large", 0), outputs: undefined }]);
  expect(existsSync(file)).toBe(false);
});

test.each([
  [false, 2],
  [true, 0],
])("stack rm with force=%s lets the backend see %i resources, and leaves no file", async (force, seen) => {
  const { stack, file, backend } = stackWithSavedOutcomes();
  await removeStack(stack, { force, preserveConfig: true });
  expect([backend.removedWith, existsSync(file)]).toEqual([[seen], false]);
});

test("a damaged file stops the command, is named, and stays", async () => {
  const { stack, file } = stackWithSavedOutcomes();
  writeFileSync(file, "garbage");
  await expect(recordSavedOutcomes(stack)).rejects.toThrow(`${file} cannot be read`);
  expect(existsSync(file)).toBe(true);
});

test("a relative store in another folder is another store", async () => {
  const { inFolder, file } = stackWithSavedOutcomes();
  expect([await findOutcomesFiles(inFolder("/one")), await findOutcomesFiles(inFolder("/two"))]).toEqual([[file], []]);
});
