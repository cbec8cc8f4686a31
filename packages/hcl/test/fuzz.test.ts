import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { build, formatDiagnostics, printBody } from "../src/index.js";
import { expectRoundTrip, parse } from "./support.js";

const options = { seed: 9, numRuns: process.env.PURLIN_LONG ? 30_000 : 400 };
const pick = fc.constantFrom;
const join = (...parts: (string | fc.Arbitrary<string>)[]) =>
  fc.tuple(...parts.map((part) => (typeof part === "string" ? fc.constant(part) : part))).map((all) => all.join(""));
const some = (item: fc.Arbitrary<string>, separator = "") =>
  fc.array(item, { maxLength: 3 }).map((all) => all.join(separator));

const name = pick("a", "b-c", "_é", "in", "if");
const gap = pick("", " ", " ", " /* c */ ");
const lineEnd = pick("\n", "\n", " # t\n", "\r\n\r\n", " /* x\ny */ // u\n# own\n");
const words = pick("x", " ", "  y ", "$ ", "$${", "%%{", "$$${", '${"$"}', '${"%"}', "{", "}", "😀", "#", '${""}');
const strip = pick("", "", "~");
const { body } = fc.letrec<Record<string, string>>((tie) => {
  const [expression, term] = [tie("expression"), tie("term")];
  const part = (text: fc.Arbitrary<string>) =>
    fc.oneof(
      text,
      join("${", strip, expression, " ", strip, "}"),
      join("%{ if ", expression, " ", strip, "}", text, pick("", "%{ else }z"), "%{", strip, " endif }"),
      join("%{ for ", name, " in ", expression, " }", text, "%{ endfor }"),
    );
  return {
    term: fc.oneof(
      { maxDepth: 3, depthIdentifier: "value" },
      fc.oneof(name, pick("(1)", "(2.50e+3)", "null", "true", '""', "(for)")),
      join('"', some(part(fc.oneof(words, pick("\\n", "\\u0000", '\\"', "\\\\")))), '"'),
      join("[", some(join(expression, pick(",", ", // t\n", "\n,"))), gap, "]"),
      join("{", some(join(fc.oneof(name, term), pick(" = ", " : "), tie("value"), lineEnd)), "}"),
      join(pick("f", "p::q::f"), "(", gap, expression, pick("", ",", "...", ", 1"), ")"),
      join("(", expression, lineEnd, ")"),
      join(term, some(fc.oneof(pick(".a", ".0", "[*]", ".*.a.1[0]", ".*[*]"), join("[", expression, "]")))),
      join("[for ", name, pick("", ", v"), " in ", expression, " : ", expression, pick("", " if c"), "]"),
      join("{\nfor k, v in ", expression, " : k => ", expression, pick("", "..."), "}"),
    ),
    expression: fc.oneof(
      { maxDepth: 3, depthIdentifier: "value" },
      term,
      term,
      join(pick("-", "!"), expression),
      join(expression, pick(" + ", " - ", " * ", " % ", " == ", " <= ", " && ", " || "), gap, expression),
      join(expression, " ? ", expression, " : ", expression),
    ),
    value: fc.oneof(
      expression,
      join("(", pick("<<E", "<<-E"), "\n", some(join(pick("", "  ", "\t", "EOT"), some(part(words)), "\n")), " E\n)"),
    ),
    body: fc
      .array(
        fc.oneof(
          { maxDepth: 2 },
          join(" = ", gap, tie("value")),
          join(some(pick(" l", ' "q r"')), " {", lineEnd, tie("body"), "}"),
        ),
        { maxLength: 3 },
      )
      .chain((items) => join(...items.flatMap((item, index) => [`n${index}`, item, lineEnd]))),
  };
});

test("printing and parsing again gives the same tree", () => {
  fc.assert(
    fc.property(body!, (text) => void expectRoundTrip(text)),
    { ...options, endOnFailure: true },
  );
});

test("damaged text gives diagnostics inside the file, or a tree that prints", () => {
  const edit = fc.tuple(
    fc.nat(),
    fc.nat(4),
    fc.oneof(pick(...'"{}[]()$%~\\\n#.*,=<-\r', "/*", "<<E\n", ""), fc.string({ unit: "binary", maxLength: 2 })),
  );
  const damaged = fc
    .tuple(body!, fc.array(edit, { minLength: 1, maxLength: 3 }))
    .map(([text, edits]) =>
      edits.reduce(
        (all, [at, cut, put]) => all.slice(0, at % (all.length + 1)) + put + all.slice((at % (all.length + 1)) + cut),
        text,
      ),
    );
  const property = fc.property(damaged, (text) => {
    const { diagnostics } = parse(text);
    if (diagnostics.length === 0) expectRoundTrip(text);
    for (const { range } of diagnostics) expect(range.start <= range.end && range.end <= text.length).toBe(true);
    formatDiagnostics(diagnostics);
  });
  fc.assert(property, { ...options, endOnFailure: true });
});

test("any string stays that string", () => {
  const text = fc.string({
    unit: fc.oneof(pick(...'$%{}"\\\n\r ~', "EOT\n"), fc.string({ unit: "binary", maxLength: 1 })),
  });
  const property = fc.property(text, fc.boolean(), (value, isHeredoc) => {
    const printed = printBody({ items: [build.attribute("a", { ...build.literal(value), isHeredoc } as never)] });
    expect(parse(printed).body.items).toMatchObject([{ value: { kind: "string", value } }]);
  });
  fc.assert(property, options);
});
