// The types of a schema as it is written in its file.
import type { JsonObject } from "@purlin/model";

export type Scalar = string | number | boolean;

type ByName<T> = Readonly<Record<string, T>>;

export interface TypeSpec {
  readonly type?: string;
  readonly $ref?: string;
  readonly items?: TypeSpec;
  readonly additionalProperties?: TypeSpec;
  readonly oneOf?: readonly TypeSpec[];
  readonly discriminator?: { readonly propertyName: string };
  readonly plain?: boolean;
}

export interface Described {
  readonly description?: string;
  readonly deprecationMessage?: string;
  readonly language?: JsonObject;
  /** An overlay is written by hand, so nothing is generated for it. */
  readonly isOverlay?: boolean;
}

export interface PropertySpec extends TypeSpec, Described {
  readonly const?: Scalar;
  readonly default?: Scalar;
  readonly defaultInfo?: { readonly environment?: readonly string[] };
  readonly secret?: boolean;
  readonly replaceOnChanges?: boolean;
  readonly willReplaceOnChanges?: boolean;
}

export interface ObjectSpec extends Described {
  readonly type?: string;
  readonly properties?: ByName<PropertySpec>;
  readonly required?: readonly string[];
  readonly enum?: readonly (Described & { readonly name?: string; readonly value: Scalar })[];
}

export interface ResourceSpec extends ObjectSpec {
  readonly inputProperties?: ByName<PropertySpec>;
  readonly requiredInputs?: readonly string[];
  readonly stateInputs?: ObjectSpec;
  readonly aliases?: readonly (string | { readonly type?: string })[];
  readonly isComponent?: boolean;
  readonly methods?: ByName<string>;
}

export interface FunctionSpec extends Described {
  readonly inputs?: ObjectSpec;
  readonly multiArgumentInputs?: readonly string[];
  readonly plain?: boolean;
  readonly outputs?: ObjectSpec & TypeSpec;
  readonly returnType?: ObjectSpec & TypeSpec;
}

export interface ParameterizationSpec {
  readonly baseProvider: { readonly name: string; readonly version: string };
  /** The plugin's parameter, in base64. */
  readonly parameter?: string;
}

export interface PackageSpec {
  readonly name: string;
  readonly version?: string;
  readonly namespace?: string;
  readonly displayName?: string;
  readonly description?: string;
  readonly keywords?: readonly string[];
  readonly homepage?: string;
  readonly license?: string;
  readonly repository?: string;
  readonly pluginDownloadURL?: string;
  readonly allowedPackageNames?: readonly string[];
  readonly meta?: { readonly moduleFormat?: string; readonly supportPack?: boolean };
  readonly parameterization?: ParameterizationSpec;
  /** Set if the package extends its base provider, and has no provider of its own. */
  readonly extensionParameterization?: ParameterizationSpec;
  readonly config?: { readonly variables?: ByName<PropertySpec>; readonly defaults?: readonly string[] };
  readonly provider?: ResourceSpec;
  readonly types?: ByName<ObjectSpec>;
  readonly resources?: ByName<ResourceSpec>;
  readonly functions?: ByName<FunctionSpec>;
  readonly language?: JsonObject;
}
