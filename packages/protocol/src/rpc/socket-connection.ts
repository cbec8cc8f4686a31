import type { Socket } from "node:net";
import { CallCredentials, ChannelCredentials, type experimental } from "@grpc/grpc-js";
import { LongTrailers } from "./long-trailers.js";

/** A plain connection that takes long trailers. Credentials are where grpc-js lets us wrap its socket. */
export class Connection extends ChannelCredentials {
  readonly longTrailers: LongTrailers = new LongTrailers();
  #socket: Socket | undefined;
  #calls = 0;

  /** Only a call keeps the process alive. grpc-js would see to that, but cannot reach through the wrapper. */
  countCalls(change: 1 | -1): void {
    this.#calls += change;
    if (this.#calls === 0) this.#socket?.unref();
    else this.#socket?.ref();
  }

  _isSecure(): boolean {
    return false;
  }

  _equals(other: ChannelCredentials): boolean {
    return other === this;
  }

  _createSecureConnector(): experimental.SecureConnector {
    return {
      connect: (socket) => {
        this.#socket = this.#calls > 0 ? socket : socket.unref();
        return Promise.resolve({ socket: this.longTrailers.filter(socket) as Socket, secure: false });
      },
      waitForReady: () => Promise.resolve(),
      getCallCredentials: () => CallCredentials.createEmpty(),
      destroy: () => undefined,
    };
  }
}
