export type Variables = Readonly<Record<string, string | undefined>>;

/** Certificate authorities in PEM form: a file, a folder of files, or the text itself. */
export type Authorities = {
  /** The setting that names them, such as `AWS_CA_BUNDLE`. Errors mention it. */
  readonly setting: string;
} & ({ readonly path: string | undefined } | { readonly pem: string });

/** How one client reaches the network. Without `admit` it is plain data, and can be passed to another thread. */
export interface NetworkSettings {
  /** Gives the proxy variables, `SSL_CERT_FILE`, `SSL_CERT_DIR` and `NODE_EXTRA_CA_CERTS`. */
  readonly env: Variables;
  /** The client's own authorities. If set and not empty, they replace the system's, as in Go's SDKs. */
  readonly authorities?: Authorities | undefined;
  /** Accepts any certificate. */
  readonly insecure?: boolean | undefined;
  /** For servers that ask the client for a certificate. Both are in PEM form. */
  readonly clientCertificate?: { readonly cert: string; readonly key: string } | undefined;
  /** The name to expect in the server's certificate, where that is not the URL's host. */
  readonly serverName?: string | undefined;
  /** Is asked before each origin is dialled, also after a redirect. It throws to refuse one. */
  readonly admit?: ((origin: URL) => void) | undefined;
}
