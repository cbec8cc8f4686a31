// What programs call the provider of these functions, and its members.
export const PACKAGE = "terraform-functions";

export function tokenOf(name: string): string {
  return `${PACKAGE}:index:${name}`;
}

export const EVALUATE_TOKEN: string = tokenOf("evaluate");
export const DATA_TOKEN: string = tokenOf("Data");
/** The output of a `Data` that was imported while Terraform had it marked as tainted. */
export const TAINTED_KEY = "__tainted";
