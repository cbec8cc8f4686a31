// The providers that ESC has too, with its inputs and outputs. Each SDK is loaded when its provider is first called.
import type { Provider } from "@purlin/environments";
import { assertPeersInstalled } from "@purlin/plugin-kit/installation";
import { DURATION, FLAG, named, record, SUBJECT_ATTRIBUTES, TEXT, TEXTS } from "./schemas.js";
import { type ProviderSpec, providersOf, type Surroundings } from "./session.js";

const NUMBER = { type: "integer" } as const;
const SUBJECT = { "subjectAttributes?": SUBJECT_ATTRIBUTES };
const AWS_LOGIN = record({ accessKeyId: TEXT, secretAccessKey: TEXT, "sessionToken?": TEXT });
const AZURE_IDS = { clientId: TEXT, tenantId: TEXT, "subscriptionId?": TEXT, "clientSecret?": TEXT };
const AZURE_LOGIN = record({ ...AZURE_IDS, "oidc?": record({ token: TEXT }) });
const GCP_LOGIN = record({ project: NUMBER, accessToken: TEXT, "tokenType?": TEXT, "expiry?": TEXT });
const VAULT_LOGIN = record({ address: TEXT, token: TEXT, "namespace?": TEXT });

function using(peers: readonly string[], load: () => Promise<ProviderSpec["open"]>): ProviderSpec["open"] {
  return async (inputs, session) => {
    assertPeersInstalled(import.meta.url, peers, "it");
    return (await load())(inputs, session);
  };
}

const SPECS: Readonly<Record<string, ProviderSpec>> = {
  "aws-login": {
    inputs: {
      ...record({
        "static?": AWS_LOGIN,
        "oidc?": record({ roleArn: TEXT, sessionName: TEXT, "duration?": DURATION, "policyArns?": TEXTS, ...SUBJECT }),
      }),
      maxProperties: 1,
    },
    outputs: AWS_LOGIN,
    open: using(["@aws-sdk/client-sts"], async () => (await import("./clients/aws-login.js")).logIn),
  },
  "aws-secrets": {
    inputs: record({
      region: TEXT,
      login: AWS_LOGIN,
      get: named(record({ secretId: TEXT, "versionId?": TEXT, "versionStage?": TEXT })),
    }),
    outputs: named(TEXT),
    open: using(["@aws-sdk/client-secrets-manager"], async () => (await import("./clients/aws-secrets.js")).getSecrets),
  },
  "aws-parameter-store": {
    inputs: record({ region: TEXT, login: AWS_LOGIN, get: named(record({ name: TEXT, "decrypt?": FLAG })) }),
    outputs: named(true),
    open: using(["@aws-sdk/client-ssm"], async () => (await import("./clients/aws-parameters.js")).getParameters),
  },
  "azure-login": {
    inputs: record({ ...AZURE_IDS, "oidc?": FLAG, ...SUBJECT }),
    outputs: AZURE_LOGIN,
    open: using([], async () => (await import("./clients/azure-login.js")).logIn),
  },
  "azure-secrets": {
    inputs: record({ login: AZURE_LOGIN, vault: TEXT, get: named(record({ name: TEXT, "version?": TEXT })) }),
    outputs: named(TEXT),
    open: using(
      ["@azure/identity", "@azure/keyvault-secrets"],
      async () => (await import("./clients/azure-secrets.js")).getSecrets,
    ),
  },
  "gcp-login": {
    inputs: {
      ...record({
        project: NUMBER,
        "accessToken?": record({ accessToken: TEXT, "serviceAccount?": TEXT, "tokenLifetime?": DURATION }),
        "oidc?": record({
          workloadPoolId: TEXT,
          providerId: TEXT,
          serviceAccount: TEXT,
          "region?": TEXT,
          "tokenLifetime?": DURATION,
          ...SUBJECT,
        }),
      }),
      maxProperties: 2,
    },
    outputs: GCP_LOGIN,
    open: using(["google-auth-library"], async () => (await import("./clients/gcp-login.js")).logIn),
  },
  "gcp-secrets": {
    inputs: record({
      login: GCP_LOGIN,
      access: named(record({ name: TEXT, "version?": { anyOf: [NUMBER, TEXT] } })),
    }),
    outputs: named(TEXT),
    open: using(["@google-cloud/secret-manager"], async () => (await import("./clients/gcp-secrets.js")).getSecrets),
  },
  "vault-login": {
    inputs: record({
      address: TEXT,
      "namespace?": TEXT,
      "jwt?": record({ role: TEXT, "mount?": TEXT, ...SUBJECT }),
      "token?": record({
        token: TEXT,
        "displayName?": TEXT,
        "maxTtl?": DURATION,
        "metadata?": named(TEXT),
        "policies?": TEXTS,
      }),
    }),
    outputs: VAULT_LOGIN,
    open: using([], async () => (await import("./clients/vault.js")).logIn),
  },
  "vault-secrets": {
    inputs: record({ login: VAULT_LOGIN, read: named(record({ path: TEXT, "field?": TEXT })) }),
    outputs: named(true),
    open: using([], async () => (await import("./clients/vault.js")).readSecrets),
  },
};

export function cloudProviders(surroundings: Surroundings): Record<string, Provider> {
  return providersOf(SPECS, surroundings);
}
