import { gzip } from "../../packages/terraform-functions/src/gzip/gzip.js";
import { digestOf, seededText } from "../../packages/terraform-functions/test/seeded-text.js";
import { IS_LONG } from "../support/sample.js";
import { removeSandboxes } from "../support/sandbox.js";
import { applyWithTofu, conversionSandbox } from "./conversion.js";

afterAll(removeSandboxes);

test("base64gzip gives OpenTofu's bytes for texts around and over 64 KiB", async () => {
  const texts = Array.from({ length: IS_LONG ? 300 : 16 }, (_, seed) => seededText(seed));
  const box = conversionSandbox({
    ...Object.fromEntries(texts.map((text, seed) => [`${seed}.txt`, text])),
    "main.tf": `output "all" { value = [for seed in range(${texts.length}) : sha1(base64gzip(file("\${seed}.txt")))] }`,
  });
  expect(texts.map((text) => digestOf(gzip(Buffer.from(text))))).toEqual((await applyWithTofu(box)).values.all);
}, 600_000);
