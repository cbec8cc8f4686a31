// The arguments and nested blocks of a resource, a data source or a provider, by the provider's schema.
import { type Attribute, type Block, blocksOf, didYouMean, type Value } from "@purlin/hcl";
import { attributeOf, blocksOfJson, isJson, labelOf, type Reporter } from "@purlin/terraform-config";
import { convert, entriesOf, marksOf, Unknown, unmarked, ValueError, withMarks } from "@purlin/terraform-functions";
import { singleItemOf } from "@purlin/terraform-config/nested-blocks";
import { refuse } from "../errors.js";
import { evaluate } from "../expressions/evaluate.js";
import { iteratorOf } from "../expressions/references.js";
import { type Scope, withVariables } from "../expressions/scope.js";
import { derivedFrom, isCollection, plain } from "../expressions/values.js";
import { type Field, type Fields, valueTypeOf } from "./types.js";

type Item = Attribute | Block;

export function nameOf(item: Item): string {
  return item.kind === "attribute" ? item.name : item.type === "dynamic" ? labelOf(item) : item.type;
}

/** Returns what a block of this field holds. Older providers also take blocks for an attribute that lists objects. */
function contentOf({ block, type }: Field): Fields | undefined {
  const inner = "element" in type && (block ?? type.kind !== "map") ? type.element : block && type;
  return inner?.kind === "object" ? inner : undefined;
}

/** Reports what the schema does not allow. Returns the block, with the nested blocks of the JSON syntax as blocks. */
export function checkBody(block: Block, { fields }: Fields, reporter: Reporter): Block {
  const items = block.body.items.flatMap((item): Item[] => {
    const name = nameOf(item);
    const range = item.kind === "attribute" ? item.nameRange : item.typeRange;
    const field = fields.find((each) => each.name === name);
    if (!field)
      return (
        reporter.error(
          range,
          `there is no argument or block "${name}"`,
          didYouMean(
            name,
            fields.map((each) => each.name),
          ),
        ) ?? []
      );
    if (item.kind === "attribute" && !field.block) return [item];
    const content = contentOf(field);
    if (!content)
      return reporter.error(range, `"${name}" is an argument, and not a block`, `Write \`${name} = …\`.`) ?? [];
    if (item.kind === "block") return [checkNested(item, content, reporter)];
    if (!isJson(item))
      return reporter.error(range, `"${name}" is a block, and not an argument`, "Leave out the `=`.") ?? [];
    return blocksOfJson(name, item.value, field.type.kind === "map" ? 1 : 0, reporter).map((each) =>
      checkNested(each, content, reporter),
    );
  });
  return { ...block, body: { items } };
}

function checkNested(block: Block, content: Fields, reporter: Reporter): Block {
  if (block.type !== "dynamic") return checkBody(block, content, reporter);
  if (!attributeOf(block, "for_each") || blocksOf(block.body, "content").length !== 1)
    reporter.error(block.typeRange, 'a dynamic block needs "for_each" and one block "content"');
  const items = block.body.items.map((item) => (item.kind === "block" ? checkBody(item, content, reporter) : item));
  return { ...block, body: { items } };
}

/** Evaluates a block that has passed `checkBody`. The result has only the fields that are written. */
export function evaluateBody({ body }: Block, { fields }: Fields, scope: Scope): Map<string, Value> {
  const values = new Map<string, Value>();
  for (const field of fields) {
    const items = body.items.filter((item) => nameOf(item) === field.name);
    const [first] = items;
    if (first?.kind === "attribute") values.set(field.name, argumentOf(first, field, scope));
    else if (first) values.set(field.name, nestedValue(items as Block[], field, scope));
  }
  return values;
}

function argumentOf({ name, value }: Attribute, { type, required, optional }: Field, scope: Scope): Value {
  try {
    const given = convert(evaluate(value, scope), valueTypeOf(type));
    if (given !== null && !required && !optional)
      refuse(value.range, `the provider computes "${name}", and it cannot be set`);
    return given;
  } catch (error) {
    if (error instanceof ValueError) refuse(value.range, `"${name}" cannot have this value: ${error.message}`);
    throw error;
  }
}

function nestedValue(blocks: readonly Block[], field: Field, scope: Scope): Value {
  const content = contentOf(field) as Fields;
  const found: [label: string, body: Value][] = [];
  for (const block of blocks) {
    if (block.type !== "dynamic") {
      found.push([labelOf(block), evaluateBody(block, content, scope)]);
      continue;
    }
    const [source, labels] = ["for_each", "labels"].map((name) => attributeOf(block, name)?.value);
    const marked = source ? evaluate(source, scope) : null;
    const collection = unmarked(marked);
    if (collection instanceof Unknown) return derivedFrom(new Unknown(), [marked]);
    if (!isCollection(collection))
      refuse(
        source?.range ?? block.typeRange,
        `"for_each" ${collection === null ? "is null, and " : ""}has to be a collection`,
      );
    for (const [key, value] of entriesOf(collection)) {
      const iterator = withMarks(new Map(Object.entries({ key, value })), marksOf(marked));
      const inner = withVariables(scope, [[iteratorOf(block), iterator]]);
      const [label] = labels ? (plain(evaluate(labels, inner)) as Value[]) : [];
      found.push([
        typeof label === "string" ? label : "",
        evaluateBody(blocksOf(block.body, "content")[0] as Block, content, inner),
      ]);
    }
  }
  if (field.type.kind === "map") return new Map(found);
  if (found.length > 1 && (field.type.kind === "object" || singleItemOf(field)))
    refuse(blocks.at(-1)?.typeRange ?? (blocks[0] as Block).range, `there can be only one block "${field.name}"`);
  // An attribute that is written as blocks is not set if there are none.
  if (field.type.kind === "object" || (found.length === 0 && !field.block)) return found[0]?.[1] ?? null;
  return found.map(([, body]) => body);
}
