import { errorFromDetail, isPurlinError, messageOf } from "@purlin/model";
import { Status } from "../generated/google/rpc/status.js";
import { ErrorDetail } from "../generated/purlin/v1/component.js";

/** gRPC's own numbers, repeated so that the in-memory transport does not load grpc-js. */
export const StatusCode = {
  cancelled: 1,
  unknown: 2,
  invalidArgument: 3,
  deadlineExceeded: 4,
  notFound: 5,
  resourceExhausted: 8,
  unimplemented: 12,
  internal: 13,
  unavailable: 14,
  unauthenticated: 16,
} as const;

const CODED_ERROR_TRAILER = "purlin-error-bin";
const DETAILS_TRAILER = "grpc-status-details-bin";

/** A failed call. A `PurlinError` that a handler throws reaches the caller as a `PurlinError` instead. */
export class RpcError extends Error {
  override readonly name: string = "RpcError";

  constructor(
    readonly status: number,
    message: string,
    /** Binary trailers only. */
    readonly trailers: Readonly<Record<string, Uint8Array>> = {},
  ) {
    super(message);
  }

  /** An error that carries one encoded message, such as `pulumirpc.ErrorResourceInitFailed`. */
  static withDetail(status: number, message: string, typeName: string, value: Uint8Array): RpcError {
    const details = [{ typeUrl: `type.googleapis.com/${typeName}`, value }];
    return new RpcError(status, message, {
      [DETAILS_TRAILER]: Status.encode({ code: status, message, details }).finish(),
    });
  }

  detail(typeName: string): Uint8Array | undefined {
    const trailer = this.trailers[DETAILS_TRAILER];
    return trailer && Status.decode(trailer).details.find((detail) => detail.typeUrl.endsWith(`/${typeName}`))?.value;
  }
}

/** Goes by name and not by class, because a component that is installed apart brings its own copy. */
export function isRpcError(error: unknown, status?: number): error is RpcError {
  const candidate = error as Partial<RpcError> | undefined;
  return candidate?.name === "RpcError" && (status === undefined || candidate.status === status);
}

/** For a `catch` on a call that an old peer may lack: gives undefined then, and rethrows anything else. */
export function ignoreUnimplemented(error: unknown): undefined {
  if (!isRpcError(error, StatusCode.unimplemented)) throw error;
}

export function toRpcError(error: unknown): RpcError {
  if (isRpcError(error)) return error;
  if (!isPurlinError(error)) return new RpcError(StatusCode.unknown, messageOf(error));
  const detail = ErrorDetail.encode({ code: error.code, message: error.message, hint: error.hint ?? "" }).finish();
  return new RpcError(StatusCode.unknown, error.message, { [CODED_ERROR_TRAILER]: detail });
}

export function restoreCodedError(error: unknown): unknown {
  const trailer = isRpcError(error) && error.trailers[CODED_ERROR_TRAILER];
  if (!trailer) return error;
  return errorFromDetail(ErrorDetail.decode(trailer));
}

export function cancelledError(): RpcError {
  return new RpcError(StatusCode.cancelled, "the call was cancelled");
}
