import { Diagnostic } from "@purlin/protocol/pulumi/codegen/hcl";
import { describeDiagnostic } from "../src/packages/diagnostics.js";
import { inSource, ORIGINS_FILE } from "../src/programs/origins.js";
import { Folder } from "./folder.js";

const PROGRAM = 'added = 1\n\noutput "o" {\n  value = wrong\n}\n';

function errorAt(word: string) {
  const start = { line: 1n, column: 1n, byte: BigInt(PROGRAM.indexOf(word)) };
  return Diagnostic.fromPartial({ summary: word, subject: { filename: "main.pp", start } });
}

test("a diagnostic moves to the source of the item that it is in, if the converter has named one", async () => {
  const origins = { "main.pp": [null, { file: "../net/outputs.tf", line: 12, column: 3 }] };
  const folder = new Folder({ "main.pp": PROGRAM, [ORIGINS_FILE]: JSON.stringify(origins) });
  const given = [errorAt("wrong"), errorAt("added"), Diagnostic.fromPartial({ summary: "nowhere" })];
  expect((await inSource(given, folder.cwd)).map(describeDiagnostic)).toEqual([
    "../net/outputs.tf:12:3: wrong",
    "main.pp:1:1: added",
    "nowhere",
  ]);
  expect(await inSource(given, new Folder({ "main.pp": PROGRAM }).cwd)).toEqual(given);
});
