// What the values of two entries say about whether they stand for one object.
import {
  getOwn,
  isList,
  isPropertyMap,
  isSpecialValue,
  type PropertyMap,
  type PropertyPath,
  type PropertyValue,
  someValue,
  Unknown,
  unwrapSecret,
  valuesEqual,
} from "@purlin/model";

const ID_SEPARATOR = /[/:,|]/;

/** Providers keep their own notes under keys that begin with two underscores. */
export function isProviderNote(key: string): boolean {
  return key.startsWith("__");
}

/** Providers and SDKs give null or an empty text where they have no value. */
export function isGiven(value: PropertyValue | undefined): boolean {
  const plain = unwrapSecret(value);
  return plain !== undefined && plain !== null && plain !== "" && !(plain instanceof Unknown);
}

/** The places where both sides have a value, and the values differ. */
export function conflictingPaths(left: PropertyMap, right: PropertyMap): PropertyPath[] {
  const paths: PropertyPath[] = [];
  const visit = (path: PropertyPath, one: PropertyValue | undefined, other: PropertyValue | undefined): void => {
    const [a, b] = [unwrapSecret(one), unwrapSecret(other)];
    if (!isGiven(a) || !isGiven(b)) return;
    if (isPropertyMap(a) && isPropertyMap(b)) {
      for (const key of Object.keys(a)) if (!isProviderNote(key)) visit([...path, key], a[key], getOwn(b, key));
    } else if (isList(a) && isList(b)) {
      for (const [index, item] of a.entries()) visit([...path, index], item, b[index]);
    } else if (isSpecialValue(a) === isSpecialValue(b) && !valuesEqual(a, b)) paths.push(path);
  };
  visit([], left, right);
  return paths;
}

/** Whether an ID consists of input values alone, such as `name` or `namespace/name`. */
export function isMadeOfInputs(id: string, inputs: PropertyMap = {}): boolean {
  const isInput = (text: string): boolean => someValue(inputs, (value) => value === text);
  return isInput(id) || id.split(ID_SEPARATOR).every(isInput);
}

/** Whether an ID is a name, or a path or an ARN that ends in it. */
export function endsInName(id: string, name: string): boolean {
  return id === name || id.split(ID_SEPARATOR).at(-1) === name;
}
