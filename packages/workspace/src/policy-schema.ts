import { type JsonObject, messageOf, PurlinError } from "@purlin/model";

export interface PolicySettings {
  readonly policy: string;
  readonly schema: { readonly properties?: object | undefined; readonly required?: readonly string[] | undefined };
  readonly values: JsonObject;
}

/** Checks the settings of each policy against its JSON schema, and reports all problems at once. */
export async function assertPolicySettings(
  pack: string,
  settings: readonly PolicySettings[],
  hint: string,
): Promise<void> {
  if (settings.length === 0) return;
  const { Ajv } = await import("ajv");
  const validator = new Ajv({ strict: false, allErrors: true, logger: false });
  const problems = settings.flatMap(({ policy, schema: { properties = {}, required }, values }) => {
    try {
      const validate = validator.compile({ type: "object", properties, required });
      validate(values);
      return (validate.errors ?? []).map(
        ({ instancePath, message }) => `${policy}${instancePath.replaceAll("/", ".")} ${message}`,
      );
    } catch (error) {
      return `${policy} has a schema that cannot be read: ${messageOf(error)}`;
    }
  });
  if (problems.length === 0) return;
  const message = `the config of the policy pack "${pack}" is invalid:\n  - ${problems.join("\n  - ")}`;
  throw new PurlinError("POLICY_CONFIG_INVALID", message, { hint });
}
