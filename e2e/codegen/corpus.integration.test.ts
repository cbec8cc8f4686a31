import { join } from "node:path";
import { CORPUS, describeWithCorpus } from "../support/corpus.js";
import { sampleOf } from "../support/sample.js";
import { CHECKERS, generateAll, schemasIn, sdkSandbox } from "./checkers.js";

/** What they refer to in those is opaque, and they pass all the same. */
const WITH_ABSENT_PACKAGES = [
  ...["awsx", "embedded-crd-types", "external-go-import-aliases", "external-node-compatibility"],
  ...["external-python-same-module-name", "external-resource-schema", "hyphen-url", "methods-return-plain-resource"],
  ...["python-typed-dict-disabled-setuppy", "python-typed-dict-pyproject", "python-typed-dict-setuppy"],
  "simple-methods-schema",
];

const FOLDERS = ["edge-schemas", "provider-schemas"];

describeWithCorpus("SDKs of public schemas", FOLDERS, () => {
  const ALL = FOLDERS.flatMap((folder) => schemasIn(join(CORPUS, folder)));
  const SCHEMAS = sampleOf(ALL, 5);

  test(`${SCHEMAS.length} of the corpus's ${ALL.length} schemas give SDKs that pass each language's checks`, async () => {
    expect(ALL).toHaveLength(74);
    const box = sdkSandbox();
    const warnings = await generateAll(box, SCHEMAS);
    const names = Object.keys(warnings);
    expect(names).toHaveLength(SCHEMAS.length);
    const complaints: Record<string, string> = {};
    for (const [checker, check] of Object.entries(CHECKERS)) complaints[checker] = await check(box, names);
    expect(complaints).toEqual({ "tsc --strict": "", pyright: "", "go vet and gofmt": "" });
    expect(names.filter((name) => warnings[name]?.includes("is not available")).sort()).toEqual(
      WITH_ABSENT_PACKAGES.filter((name) => names.includes(name)),
    );
  }, 1_200_000);
});
