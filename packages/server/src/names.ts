import { badRequest } from "./refusal.js";

const NAME = /^(?!\.+$)[\w.-]{1,100}$/;

export interface StackName {
  readonly organization: string;
  readonly project: string;
  readonly name: string;
}

export function isName(text: string): boolean {
  return NAME.test(text);
}

export function checkName(kind: string, text: string): string {
  if (isName(text)) return text;
  const reason = kind === "stack" || kind === "project" ? "INVALID_STACK_NAME" : undefined;
  throw badRequest(`the ${kind}'s name needs 1 to 100 letters, digits, dashes, underscores and dots`, reason);
}

export function fullName({ organization, project, name }: StackName): string {
  return `${organization}/${project}/${name}`;
}
