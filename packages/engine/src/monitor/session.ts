import type { Urn } from "@purlin/model";
import type { Callback } from "@purlin/protocol/pulumi/callback";
import type { Goal } from "../decide/goal.js";
import type { DefaultProviders } from "../flows/default-providers.js";
import type { Outcome } from "../run/declarations.js";
import type { Ports } from "../context/ports.js";
import type { Run } from "../run/run.js";
import type { InvokeDependencies } from "./dependencies.js";
import type { Packages } from "./packages.js";

/** What a resource hands down to its children. */
export interface Inherited {
  readonly protect?: boolean | undefined;
  readonly retainOnDelete?: boolean | undefined;
  readonly deletedWith?: string;
  /** It is a remote component or inside one, so its children come from a provider's SDK. */
  readonly isRemote: boolean;
  /** The outermost remote component that is being built around it. */
  readonly builtBy?: Urn | undefined;
  /** References, by package. */
  readonly providers: Readonly<Record<string, string>>;
  /** Its own, and then those of its ancestors. */
  readonly transforms: readonly Callback[];
}

/** What the program's own SDK understands. */
export interface Sdk {
  /**
   * Whether it gives unknown outputs for a resource that is reported as failed. That is the only way to make them
   * unknown in the Node SDK before 3.252. Later ones throw, and from 3.256 on have a flag for it.
   */
  takesFailureForUnknown(): Promise<boolean>;
  /** Whether it gives unknown outputs for a read that is reported as failed. */
  takesFailedReads(): Promise<boolean>;
}

/** What the monitor knows of one running program. */
export interface Session {
  readonly run: Run;
  readonly hashAssets: Ports["hashAssets"];
  readonly declare: (goal: Goal) => Promise<Outcome>;
  readonly defaults: DefaultProviders;
  readonly packages: Packages;
  readonly inherited: Map<Urn, Inherited>;
  /** The transforms of remote components, until their providers register them. */
  readonly remoteTransforms: Map<Urn, readonly Callback[]>;
  /** Where the program declares each remote component that is being built. */
  readonly remotePositions: Map<Urn, string | undefined>;
  readonly stackTransforms: Callback[];
  readonly invokeTransforms: Callback[];
  /** Remote components whose providers could not be used. */
  readonly unconstructed: Urn[];
  readonly dependencies: InvokeDependencies;
  readonly sdk: Sdk;
  /** Of the monitor itself, for providers that construct components. */
  address: string;
}
