import { join } from "node:path";
import { CHECKERS, CORPUS, generateAll, sdkSandbox } from "./checkers.js";

/** What they refer to in those is opaque, and they pass all the same. */
const WITH_ABSENT_PACKAGES = [
  ...["awsx", "embedded-crd-types", "external-go-import-aliases", "external-node-compatibility"],
  ...["external-python-same-module-name", "external-resource-schema", "hyphen-url", "methods-return-plain-resource"],
  ...["python-typed-dict-disabled-setuppy", "python-typed-dict-pyproject", "python-typed-dict-setuppy"],
  "simple-methods-schema",
];

test("every schema of the corpus gives SDKs that pass each language's checks", async () => {
  const box = sdkSandbox();
  const warnings = {
    ...(await generateAll(box, join(CORPUS, "edge-schemas"))),
    ...(await generateAll(box, join(CORPUS, "provider-schemas"))),
  };
  const names = Object.keys(warnings);
  expect(names).toHaveLength(74);
  const complaints: Record<string, string> = {};
  for (const [checker, check] of Object.entries(CHECKERS)) complaints[checker] = await check(box, names);
  expect(complaints).toEqual({ "tsc --strict": "", pyright: "", "go vet and gofmt": "" });
  expect(names.filter((name) => warnings[name]?.includes("is not at hand")).sort()).toEqual(WITH_ABSENT_PACKAGES);
}, 1_200_000);
