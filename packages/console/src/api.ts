// What the pages get from the server, and from `purlin console`. No value in here is a secret, plain or encrypted.
// Times are Unix milliseconds, and a stack is named as `organization/project/stack`.

export interface Page<Item> {
  readonly items: readonly Item[];
  /** Unset where counting would take a second search. */
  readonly total?: number | undefined;
  /** The `skip` of the next page. Unset on the last one. */
  readonly next?: number | undefined;
}

export interface Session {
  readonly user: string;
  readonly isAdmin: boolean;
  readonly organizations: readonly { readonly name: string; readonly role: string }[];
  /** Set by `purlin console`: the URL of the self-managed backend. Nothing can be changed then. */
  readonly backend?: string | undefined;
}

/** A `lost` update's client has stopped answering. An `abandoned` one ended in its preview, or at the question. */
export type Result = "running" | "succeeded" | "failed" | "cancelled" | "lost" | "abandoned" | "not started";

export interface UpdateBrief {
  /** Its version, or the ID of a preview. */
  readonly id: string;
  readonly kind: string;
  readonly result: Result;
  readonly started: number;
}

export interface UpdateFacts extends UpdateBrief {
  readonly ended?: number | undefined;
  readonly author: string;
  readonly message: string;
  /** The number of steps of each kind. */
  readonly counts: Readonly<Record<string, number>>;
}

export interface StackFacts {
  readonly name: string;
  /** The caller's. With `outputs`, the console shows no more than the name. */
  readonly role: string;
  readonly resourceCount: number;
  readonly tags: Readonly<Record<string, string>>;
  readonly isRunning: boolean;
  /** The latest few, newest first. */
  readonly updates: readonly UpdateBrief[];
  readonly hasDrifted?: boolean | undefined;
  readonly queuedRuns?: number | undefined;
  readonly awaitsApproval?: boolean | undefined;
}

export interface ListedStack extends StackFacts {
  /** The stacks whose outputs it reads. */
  readonly references: readonly string[];
}

/** `special` describes what is not plain data, such as a secret or an asset. */
export type Value =
  | string
  | number
  | boolean
  | null
  | { readonly special: string }
  | { readonly items: readonly Value[] }
  | { readonly entries: Entries };
export type Entries = readonly (readonly [name: string, value: Value])[];

export interface ResourceName {
  readonly urn: string;
  readonly name: string;
  readonly type: string;
}

export interface OutlineEntry extends ResourceName {
  readonly id?: string | undefined;
  /** A position in the outline, like each of `needs`. */
  readonly parent?: number | undefined;
  readonly needs?: readonly number[] | undefined;
  readonly marks?: readonly string[] | undefined;
  readonly isComponent?: boolean | undefined;
}

export interface Overview {
  readonly outputs: Entries;
  /** The operations that began, and have no recorded outcome. */
  readonly pending: readonly (ResourceName & { readonly operation: string })[];
}

export interface ResourceDetails extends ResourceName {
  readonly id?: string | undefined;
  readonly marks: readonly string[];
  readonly created?: number | undefined;
  readonly modified?: number | undefined;
  readonly source?: string | undefined;
  readonly problems: readonly string[];
  readonly inputs: Entries;
  readonly outputs: Entries;
  /** The IDs of the objects that it has replaced, and that wait to be deleted. */
  readonly replacedIds: readonly string[];
  readonly relations: Readonly<
    Record<"parent" | "provider" | "children" | "dependencies" | "dependents", readonly ResourceName[]>
  >;
}

export interface FieldChange {
  readonly path: string;
  readonly before?: string | undefined;
  readonly after?: string | undefined;
  /** Instead of the two values: a diff whose lines start with `+`, `-` or a space. */
  readonly lines?: readonly string[] | undefined;
  readonly remark?: string | undefined;
}

export interface ResourceChange extends ResourceName {
  readonly kind: "added" | "removed" | "changed";
  readonly role?: string | undefined;
  readonly fields: readonly FieldChange[];
}

export interface Comparison extends Page<ResourceChange> {
  readonly counts: Readonly<Record<ResourceChange["kind"], number>>;
  /** The stack's two names as `project/stack`, if they differ. */
  readonly renamed?: readonly [from: string, to: string] | undefined;
}

export interface Step extends ResourceName {
  readonly sequence: number;
  readonly status: "running" | "done" | "failed" | "no outcome";
  /** As the CLI has them. */
  readonly mark: string;
  readonly word: string;
  readonly color: string;
  readonly seconds?: number | undefined;
  readonly cause: string;
  readonly chain: readonly (ResourceName & { readonly word: string; readonly property?: string | undefined })[];
  readonly fields: readonly FieldChange[];
}

export interface Message {
  readonly sequence: number;
  readonly severity: string;
  readonly text: string;
  readonly resource?: ResourceName | undefined;
}

export interface UpdateDetails extends UpdateFacts {
  readonly config: Entries;
  readonly origin: Entries;
  /** Whether its client has sent events. Without them it has no steps and no messages. */
  readonly hasEvents: boolean;
  /** Whether the states before and after it can be compared. */
  readonly hasStates: boolean;
  /** Its client showed secrets, and so sent no values and no messages. */
  readonly isWithheld: boolean;
  /** Nothing was deployed: it is a preview, or it ended in its preview. */
  readonly isPreview: boolean;
  readonly steps: Readonly<Record<Step["status"], number>>;
  readonly messageCount: number;
  readonly errorCount: number;
  /** The first errors. */
  readonly errors: readonly Message[];
  /** The objects that are not where the program wants them. */
  readonly leftovers: readonly { readonly title: string; readonly resources: readonly ResourceName[] }[];
  /** Where it is cancelled, while it runs on a server. */
  readonly updateId?: string | undefined;
}

export interface ResourceHistory extends Page<{
  readonly update: UpdateFacts;
  readonly changes: readonly ResourceChange[];
}> {
  /** The oldest version that this page has looked at. */
  readonly reached?: string | undefined;
}

export interface SearchResults extends Page<
  ResourceName & { readonly stack: string; readonly id?: string | undefined }
> {
  /** The stacks whose state could not be searched. */
  readonly unreadable: readonly string[];
}

export interface EnvironmentDocument {
  readonly role: string;
  readonly revision: number;
  /** Each secret in it is replaced by a placeholder. */
  readonly text: string;
  readonly secrets: readonly { readonly path: string; readonly placeholder: string }[];
}

/** The answers of `/api/console/VIEW`. */
export interface Views {
  session: Session;
  stacks: readonly ListedStack[];
  search: SearchResults;
}

/** The answers of `/api/console/stacks/ORGANIZATION/PROJECT/STACK/VIEW`. */
export interface StackViews {
  facts: StackFacts;
  overview: Overview;
  outline: readonly OutlineEntry[];
  resource: ResourceDetails;
  "resource-history": ResourceHistory;
  updates: Page<UpdateFacts>;
  update: UpdateDetails;
  steps: Page<Step>;
  messages: Page<Message>;
  changes: Comparison;
}
