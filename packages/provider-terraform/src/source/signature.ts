// Verifies the OpenPGP signature on a registry's list of checksums.
import { messageOf, PurlinError } from "@purlin/model";
import type { Config, Key, SignaturePacket } from "openpgp";

type OpenPgp = typeof import("openpgp");

export function notSigned(problem: string): PurlinError {
  return new PurlinError("PLUGIN_SIGNATURE_INVALID", problem);
}

/**
 * Throws unless one of the keys has signed the document. Releases outlive their keys, and a registry may hold a key
 * from before its author extended it, so Terraform and OpenTofu accept one that has expired. A revoked key never counts.
 */
export async function verifySignature(
  document: Uint8Array,
  signature: Buffer,
  armoredKeys: readonly string[],
  { acceptsExpired }: { acceptsExpired: boolean },
): Promise<void> {
  const pgp = await import("openpgp");
  // Terraform's registry takes DSA keys.
  const config = { ...pgp.config, rejectPublicKeyAlgorithms: new Set([pgp.enums.publicKey.elgamal]) };
  const keys = await readKeys(pgp, armoredKeys);
  const message = await pgp.createMessage({ binary: document });
  const date = acceptsExpired ? null : new Date();
  let problem = "it is by a key that the registry does not list";
  for (const packet of await readPackets(pgp, signature, config)) {
    const { issuerKeyID, signatureType } = packet;
    if (signatureType !== pgp.enums.signature.binary && signatureType !== pgp.enums.signature.text) continue;
    for (const key of keys.filter((each) => each.getKeys(issuerKeyID).length > 0)) {
      try {
        const { keyPacket } = await key.getSigningKey(issuerKeyID, date, undefined, config);
        // The library's types leave out that null skips the checks of time here too.
        await packet.verify(keyPacket, signatureType, message.packets[0] as object, date as Date, true, config);
        return;
      } catch (error) {
        problem = messageOf(error);
      }
    }
  }
  throw notSigned(`the signature on its checksums is not valid: ${problem}`);
}

/** One key that cannot be read does not hide the others. */
async function readKeys(pgp: OpenPgp, texts: readonly string[]): Promise<Key[]> {
  const results = await Promise.allSettled(texts.map((text) => pgp.readKeys({ armoredKeys: text })));
  const keys = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  if (keys.length > 0) return keys;
  const cause: unknown = results.find((result) => result.status === "rejected")?.reason;
  throw notSigned(`the registry's signing key cannot be read: ${messageOf(cause)}`);
}

async function readPackets(pgp: OpenPgp, bytes: Buffer, config: Config): Promise<readonly SignaturePacket[]> {
  try {
    const isArmored = bytes.includes("-----BEGIN PGP SIGNATURE-----");
    const signature = await (isArmored
      ? pgp.readSignature({ armoredSignature: bytes.toString(), config })
      : pgp.readSignature({ binarySignature: bytes, config }));
    return [...signature.packets];
  } catch (error) {
    throw notSigned(`the signature on its checksums cannot be read: ${messageOf(error)}`);
  }
}
