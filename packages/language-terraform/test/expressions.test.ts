// What stays known, and what becomes sensitive. The expected values are those of an OpenTofu plan.
import { parseExpression, SourceFile, type Value } from "@purlin/hcl";
import {
  allMarksOf,
  contextIn,
  encodeJson,
  listOf,
  Marked,
  SENSITIVE,
  STRING,
  Unknown,
  withMarks,
} from "@purlin/terraform-functions";
import { evaluate } from "../src/expressions/evaluate.js";
import { usesOf } from "../src/expressions/references.js";

const VARIABLES = new Map<string, Value>([
  ["id", new Unknown(STRING)],
  ["flag", new Unknown({ kind: "bool" })],
  ["ids", new Unknown({ kind: "list", element: STRING })],
  ["pair", listOf([new Unknown(STRING), "b"], STRING)],
  ["secret", withMarks("s", SENSITIVE)],
  ["token", withMarks("t", { ...SENSITIVE, isEphemeral: true })],
  ["linked", withMarks("l", { isSensitive: false, sources: [{ urn: "u" }] })],
]);

const parse = (text: string) => parseExpression(new SourceFile("main.tf", text)).expression;
const valueOf = (text: string) =>
  evaluate(parse(text), {
    variable: (name) => VARIABLES.get(name),
    context: contextIn("."),
    isPreview: true,
    callProvider: () => null,
  });

function show(value: Value): string {
  if (value instanceof Marked) return value.marks.isSensitive ? `secret(${show(value.value)})` : show(value.value);
  if (value instanceof Unknown) return "?";
  if (value instanceof Map) return `{${[...value].map(([key, item]) => `${key}=${show(item)}`).join(" ")}}`;
  return Array.isArray(value) ? `[${value.map(show).join(" ")}]` : encodeJson(value).replaceAll('"', "'");
}

test.each([
  ["length(pair)", "2"],
  ["length(toset(pair))", "?"],
  ["length(toset([id]))", "1"],
  ["length(ids)", "?"],
  ["pair[1]", "'b'"],
  ["ids[0]", "?"],
  ["ids[*]", "?"],
  ["[{ a = id }, { a = 1 }][*].a", "[? 1]"],
  ["element(pair, 3)", "'b'"],
  ["concat(pair, ['c'])", "[? 'b' 'c']"],
  ["merge({ a = id }, { b = 1 })", "{a=? b=1}"],
  ["keys({ a = id })", "['a']"],
  ["lookup({ a = 1 }, 'a', id)", "1"],
  ["zipmap(['a', 'b'], pair)", "{a=? b='b'}"],
  ["zipmap(pair, [1, 2])", "?"],
  ["flatten([pair, [[id]]])", "[? 'b' ?]"],
  ["flatten([ids])", "?"],
  ["compact(pair)", "?"],
  ["coalesce('', 'a', id)", "'a'"],
  ["coalesce(id, 'a')", "?"],
  ["coalescelist([], pair, ids)", "[? 'b']"],
  ["contains(pair, 'b')", "true"],
  ["contains(pair, 'c')", "?"],
  ["anytrue([flag, true])", "true"],
  ["formatlist('%s!', pair)", "[? 'b!']"],
  ["max(ids...)", "?"],
  ["[for x in pair : upper(x)]", "[? 'B']"],
  ["[for x in pair : x if x != '']", "?"],
  ["{ for x in pair : x => 1 }", "?"],
  ["{ for x in ['a', 'b', 'a'] : x => id... }", "{a=[? ?] b=[?]}"],
  ["id == null", "?"],
  ["'a${id}' == null", "false"],
  ["'a${id}' != ''", "true"],
  ["format('a%s', id) == 'b'", "false"],
  ["pair == null", "false"],
  ["length(id) + 1 > 0", "?"],
  ["flag && false", "false"],
  ["true || {}.a", "true"],
  ["flag || false", "?"],
  ["flag ? {}.a : 1", "?"],
  ["true ? 1 : id", "'1'"],
  ["false ? {}.a : [1, 'a']", "[1 'a']"],
  ["'%{ if flag }a%{ endif }'", "?"],
  ["'%{ for x in ['a', 'b'] }${x},%{ endfor }'", "'a,b,'"],
  ["try({}.a, id, 'x')", "?"],
  ["try({}.a, 'x', id)", "'x'"],
  ["can(id)", "?"],
  ["can({}.a)", "false"],
  ["timestamp()", "?"],
  ["upper(secret)", "secret('S')"],
  ["'a${secret}'", "secret('as')"],
  ["merge({ a = secret }, { b = 1 })", "{a=secret('s') b=1}"],
  ["length([secret])", "1"],
  ["jsonencode([secret])", "secret('[\\'s\\']')"],
  ["toset([secret, 'a'])", "secret(['a' secret('s')])"],
  ["{ (secret) = 1 }", "secret({s=1})"],
  ["{ s = 1 }[secret]", "secret(1)"],
  ["secret == 's' ? 1 : 2", "secret(1)"],
  ["false ? secret : 'a'", "secret('a')"],
  ["[for x in sensitive(['a']) : x]", "secret(['a'])"],
  ["[for x in ['s', 'a'] : x if x == secret]", "secret(['s'])"],
  ["[issensitive(secret), issensitive([secret]), nonsensitive(secret)]", "[true false 's']"],
  ["ephemeralasnull({ a = '${token}!', b = secret })", "{a=null b=secret('s')}"],
])("%s is %s", (text, expected) => expect(show(valueOf(text.replaceAll("'", '"')))).toBe(expected));

test.each([
  ["null.a", "this is null"],
  ["toset([1])[0]", "have no index"],
  ["[1].a", "this is a list"],
  ["{ a = 1 }[secret]", /^the collection has no such element$/],
  ["1 + secret", /^this has to be a number$/],
  ["null ? 1 : 2", "is null"],
  ['"a${null}"', "is null"],
  ["[for x in null : x]", "is null"],
  ["{ for x in [1, 1] : x => x }", "same key"],
  ["true && {}.a", 'no attribute "a"'],
  ["try({}.a)", "none of the expressions"],
])("%s fails", (text, problem) => expect(() => valueOf(text)).toThrow(problem));

test.each([
  ["upper(linked)", 1],
  ["true ? linked : 1", 1],
  ["false ? linked : 1", 0],
  ["length([linked])", 0],
  ["element([linked, 1], 1)", 0],
  ["coalesce(1, linked)", 0],
])("%s has the value of %d resources", (text, count) => expect(allMarksOf(valueOf(text)).sources).toHaveLength(count));

test("references leave out what a loop binds, and name the one output that is read", () => {
  const { references } = usesOf(parse('[for x in x.y : [x.z, data.a.b.c, module.m["k"].out, module.n[x].out]]'));
  expect(references.map(({ key, output }) => [key, output ?? []].flat().join(" "))).toEqual([
    "x.y",
    "data.a.b",
    "module.m out",
    "module.n",
  ]);
});
