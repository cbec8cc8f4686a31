import { asUrn, isUrn, STACK_TYPE, type Urn } from "@purlin/model";
import { fromWireProperties, implement, isRpcError, RpcError, type Service, StatusCode } from "@purlin/protocol";
import { ResourceMonitorDefinition } from "@purlin/protocol/pulumi/resource";
import { registerOutputs } from "../flows/outputs.js";
import { Halted } from "../context/control.js";
import { urnFor } from "./common.js";
import { FEATURES_BY_ID, offeredFeatures } from "./features.js";
import { call, invoke } from "./functions.js";
import { lowerOutputValues } from "./output-values.js";
import { existsResource, readResource } from "./read.js";
import { registerResource } from "./register.js";
import type { Session } from "./session.js";

export interface Lifetime {
  /** The program says that it has declared everything. Resolves when it may exit. */
  readonly programDone: () => Promise<void>;
  /** Resolves when the steps in flight have ended, after the run has halted. */
  readonly dismissed: Promise<void>;
}

/** The service that a program talks to. */
export class Monitor {
  /** Requests that would change the state, and have no answer yet. */
  outstanding = 0;
  /** Set once nothing more may be declared. */
  closed = false;
  /** The program's SDK has asked for the deployment's details, which began with 3.256. */
  hasCurrentSdk = false;
  /** SDKs learned to announce their end when they learned about hooks. */
  #announcesEnd = false;
  #announcedEnd = false;

  constructor(
    readonly session: Session,
    readonly lifetime: Lifetime,
  ) {}

  service(): Service {
    const { session } = this;
    const { settings, hooks } = session.run;
    return implement(ResourceMonitorDefinition, {
      getDeploymentInfo: () => {
        this.hasCurrentSdk ||= session.run.declarations.isEmpty;
        this.#noteSdkWithHooks();
        return {
          ...settings.stack,
          config: settings.config,
          configSecretKeys: settings.secretConfigKeys,
          dryRun: settings.dryRun,
          parallel: settings.options.parallel,
          supportedFeatures: offeredFeatures(settings.environment),
        };
      },
      supportsFeature: ({ id }) => {
        if (id === "resourceHooks") this.#noteSdkWithHooks();
        return {
          hasSupport: offeredFeatures(settings.environment).some((feature) => feature === FEATURES_BY_ID.get(id)),
        };
      },
      registerPackage: (request) => ({ ref: session.packages.register(request) }),
      registerResource: (request, { metadata }) =>
        this.#change(
          () => urnFor(session, request),
          () => session.dependencies.track(request, registerResource(session, request, metadata)),
        ),
      readResource: (request) =>
        this.#change(
          () => urnFor(session, request),
          () => session.dependencies.track(request, readResource(session, request)),
        ),
      existsResource: (request) => this.#quietOnHalt(existsResource(session, request)),
      registerResourceOutputs: ({ urn, outputs }) =>
        this.#change(
          () => (isUrn(urn) ? urn : undefined),
          async () => {
            const values = lowerOutputValues(await session.hashAssets(fromWireProperties(outputs)));
            await session.run.control.track(registerOutputs(session.run, asUrn(urn), values));
            return {};
          },
        ),
      invoke: (request) => this.#quietOnHalt(invoke(session, request)),
      call: (request) => this.#quietOnHalt(call(session, request)),
      registerStackTransform: (callback) => (session.stackTransforms.push(callback), {}),
      registerStackInvokeTransform: (callback) => (session.invokeTransforms.push(callback), {}),
      registerResourceHook: ({ name, callback, ...options }) => (
        callback && hooks.register(name, { callback, ...options }, false),
        {}
      ),
      registerErrorHook: ({ name, callback }) => (callback && hooks.register(name, { callback }, true), {}),
      signalAndWaitForShutdown: async () => {
        this.#announcedEnd = true;
        await this.lifetime.programDone();
        return {};
      },
    });
  }

  /** The last thing that an older SDK does is to register the stack's outputs. */
  sawProgramEnd(): boolean {
    if (this.#announcesEnd) return this.#announcedEnd;
    return this.session.run.declarations
      .all()
      .some(({ outcome, outputs }) => outcome?.state.type === STACK_TYPE && outputs);
  }

  /** Once anything is declared, the question may come from a component's SDK and not from the program's. */
  #noteSdkWithHooks(): void {
    this.#announcesEnd ||= this.session.run.declarations.isEmpty;
  }

  /** A request that is refused ends the run: a program that caught the error would otherwise lose that resource. */
  #change<T>(identify: () => Urn | undefined, work: () => Promise<T>): Promise<T> {
    const { control, reporter } = this.session.run;
    const attempt = async (): Promise<T> => {
      let urn: Urn | undefined;
      this.outstanding++;
      try {
        urn = identify();
        control.assertRunning();
        if (this.closed) throw new Error("the program declared this after it had said that it was done");
        return await work();
      } catch (error) {
        if (isRpcError(error, StatusCode.unknown) && control.failed) throw error;
        // A component that is still being built fails when the run shuts its monitor and its provider down.
        if (!(control.halted && reporter.muted)) control.abort(error, urn);
        throw new Halted();
      } finally {
        this.outstanding--;
      }
    };
    return this.#quietOnHalt(attempt());
  }

  /** The cause is reported already. SDKs take UNAVAILABLE as the end of the run, and add no errors of their own. */
  async #quietOnHalt<T>(work: Promise<T>): Promise<T> {
    try {
      return await work;
    } catch (error) {
      if (!(error instanceof Halted)) throw error;
      await this.lifetime.dismissed;
      throw new RpcError(StatusCode.unavailable, "the resource monitor has shut down");
    }
  }
}
