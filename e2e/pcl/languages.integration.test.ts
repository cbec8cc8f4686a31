import { IS_LONG, sampleOf } from "../support/sample.js";
import { toolchainSandbox } from "../support/toolchains.js";
import { deploySite, OUTPUTS, PASSWORD, writeSite } from "./site.js";

const PROGRAMS = [
  ["typescript", "index.ts"],
  ["python", "__main__.py"],
  // It would compile another version of Pulumi's SDK.
  ...(IS_LONG ? [["go", "main.go"]] : []),
];

test.each(sampleOf(PROGRAMS, 2))(
  "in %s a converted program deploys, and the code of an import previews with no changes",
  async (language, main) => {
    const box = toolchainSandbox();
    writeSite(box, "../source");
    await box.ok(`convert --cwd ../source --from pcl --language ${language} --out ../project`);
    expect(box.read(main)).toContain("One file for each page.");
    expect(await deploySite(box)).toEqual(OUTPUTS);
    expect(JSON.stringify(await box.export())).not.toContain(PASSWORD);

    await box.ok("stack init adopted");
    const resources = [
      { type: "my:index:Group", name: "group", component: true },
      { type: "machine:index:Directory", name: "class", id: "public", parent: "group" },
      { type: "machine:index:File", name: "1 note.txt", id: "public/note.txt", parent: "class" },
    ];
    box.write("../import.json", JSON.stringify({ resources }));
    box.write(main, "");
    await box.ok(`import --file ../import.json --yes --skip-preview --out ${main}`);
    const { stdout } = await box.ok("preview --expect-no-changes");
    expect(stdout).toContain("4 unchanged");
  },
  400_000,
);
