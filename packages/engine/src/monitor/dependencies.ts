import { asUrn, type Urn } from "@purlin/model";
import type { ResourceInvokeRequest } from "@purlin/protocol/pulumi/resource";
import { type Declaration, type Declarations, lacksObject } from "../run/declarations.js";

interface Request {
  /** Never rejects. */
  readonly answered: Promise<unknown>;
  readonly isRemote: boolean;
}

/** A function may read what its dependencies make, so it is called only once those have real objects. */
export class InvokeDependencies {
  readonly #declarations: Declarations;
  /** The requests that have no answer yet, by their parent. */
  readonly #open = new Map<Declaration, Set<Request>>();

  constructor(declarations: Declarations) {
    this.#declarations = declarations;
  }

  /** Notes a request for a resource. Transforms and providers may run for long before it is declared. */
  track<T>({ parent, remote = false }: { parent: string; remote?: boolean }, work: Promise<T>): Promise<T> {
    const owner = this.#declarations.find(parent as Urn);
    if (!owner) return work;
    const requests = this.#open.get(owner) ?? new Set();
    const forget = (): boolean => requests.delete(request);
    const request: Request = { answered: work.then(forget, forget), isRemote: remote };
    this.#open.set(owner, requests.add(request));
    return work;
  }

  /** A component stands for all below it, down to the first custom resource of each branch. */
  async allExist({ dependsOn, parentStackTraceHandle }: ResourceInvokeRequest): Promise<boolean> {
    // A component that is being constructed cannot end before its own call has.
    const waitsFor = ({ isRemote }: Request): boolean => !isRemote || parentStackTraceHandle === "";
    const reached = new Set(dependsOn.flatMap((urn) => this.#declarations.find(asUrn(urn)) ?? []));
    for (const declaration of reached) {
      const outcome = await declaration.settled;
      if (lacksObject(outcome)) return false;
      if (outcome.state.custom) continue;
      const requests = [...(this.#open.get(declaration) ?? [])].filter(waitsFor);
      await Promise.all(requests.map(({ answered }) => answered));
      for (const child of declaration.children) reached.add(child);
    }
    return true;
  }
}
