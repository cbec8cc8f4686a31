import type { Socket } from "node:net";
import { CallCredentials, ChannelCredentials, type experimental } from "@grpc/grpc-js";
import { LongTrailers } from "./long-trailers.js";

/**
 * An unencrypted connection that accepts long trailers. It extends `ChannelCredentials`, because only there does grpc-js
 * let us wrap its socket. The methods with an underscore are private to grpc-js, so package.json pins its exact version.
 */
export class Connection extends ChannelCredentials {
  readonly longTrailers: LongTrailers = new LongTrailers();
  #socket: Socket | undefined;
  #calls = 0;

  /** Keeps the process alive only while a call runs. grpc-js does this for its own sockets, but not for a wrapped one. */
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
