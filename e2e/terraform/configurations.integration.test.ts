import { cpSync } from "node:fs";
import { IS_LONG } from "../support/sample.js";
import { removeSandboxes, type Sandbox } from "../support/sandbox.js";
import {
  addCalls,
  addConfigurations,
  applyWithTofu,
  CONFIGURATIONS,
  conversionSandbox,
  convertTo,
  digestOf,
  type Outputs,
  sampledLanguages,
  sourceOf,
  stackOutputs,
  tofu,
} from "./conversion.js";

afterAll(removeSandboxes);

const TIMEOUT = 900_000;

// Most of the time goes into installing and compiling, so only a long run converts each configuration by itself.
const GROUPS: [string, string[]][] = [
  [`all ${CONFIGURATIONS.length} configurations and the table of calls, as one root module`, CONFIGURATIONS],
  ...(IS_LONG ? CONFIGURATIONS.map((name): [string, string[]] => [name, [name]]) : []),
];

describe.each(GROUPS)("%s", (_, names) => {
  let written: Sandbox;
  let applied: Sandbox;
  let expected: Outputs;

  function copyOf(original: Sandbox) {
    const box = conversionSandbox();
    cpSync(sourceOf(original), sourceOf(box), { recursive: true });
    return box;
  }

  beforeAll(async () => {
    written = conversionSandbox();
    addConfigurations(written, names);
    if (names === CONFIGURATIONS) addCalls(written);
    applied = copyOf(written);
    expected = await applyWithTofu(applied);
  }, TIMEOUT);

  test.each(sampledLanguages())(
    "%s gives OpenTofu's outputs, and adopts its state with no change",
    async (language) => {
      const box = copyOf(applied);
      const before = digestOf(sourceOf(box));
      expect(await convertTo(box, language)).not.toContain("The program fails here");

      await box.ok("import --from terraform ../source/terraform.tfstate --yes --skip-preview");
      await box.ok("preview --expect-no-changes");
      const adopted = (await box.export()).resources?.filter(
        ({ custom, type }) => custom && !type.startsWith("pulumi:"),
      );
      const addresses = (await tofu(applied, "state", "list")).split("\n");
      expect(adopted).toHaveLength(addresses.filter((address) => address && !/(^|\.)data\./.test(address)).length);
      expect(digestOf(sourceOf(box))).toBe(before);

      await box.ok("stack init fresh");
      await box.ok("up --yes --skip-preview");
      expect(await stackOutputs(box)).toEqual(expected);
    },
    TIMEOUT,
  );
});
