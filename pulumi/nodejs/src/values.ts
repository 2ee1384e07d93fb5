/** Reading and editing a resource's inputs, any part of which may be secret or not yet known. */

import * as pulumi from "@pulumi/pulumi";

export const UNKNOWN = pulumi.runtime.unknownValue;
export type Properties = Record<string, unknown>;

/** `apply` never runs on a value that a preview does not have, so this uses members that are not public. */
interface Awaitable {
  isKnown: Promise<boolean>;
  isSecret: Promise<boolean>;
  promise(): Promise<unknown>;
}

async function opened(given: unknown): Promise<{ value: unknown; isSecret: boolean }> {
  if (pulumi.Output.isInstance(given)) {
    const output = given as unknown as Awaitable;
    return { value: (await output.isKnown) ? await output.promise() : UNKNOWN, isSecret: await output.isSecret };
  }
  const value: unknown = pulumi.isUnknown(given) ? UNKNOWN : pulumi.runtime.unwrapRpcSecret(given);
  return { value, isSecret: pulumi.runtime.isRpcSecret(given) };
}

/**
 * Without any Output. In an inline program, the SDK would send a secret one that a transform returns as plain text,
 * so with `keepsSecrets` a secret is left in the engine's own form.
 */
async function unwrapped(given: unknown, keepsSecrets: boolean): Promise<unknown> {
  const { value, isSecret } = await opened(given);
  let inner = value;
  if (Array.isArray(value)) {
    inner = await Promise.all(value.map((each) => unwrapped(each, keepsSecrets)));
  } else if (isProperties(value)) {
    const entries = Object.entries(value).map(async ([name, each]) => [name, await unwrapped(each, keepsSecrets)]);
    inner = Object.fromEntries(await Promise.all(entries));
  } else if (typeof value === "object" && !keepsSecrets) {
    // An asset or a resource is of no interest, and may refer to itself.
    inner = null;
  }
  return isSecret && keepsSecrets ? secret(inner) : inner;
}

/** As JSON, with Pulumi's own marker for what a preview does not have. */
export const plain = (given: unknown) => unwrapped(given, false);
export const forEngine = (given: unknown) => unwrapped(given, true);

const secret = (value: unknown) => ({ [pulumi.runtime.specialSigKey]: pulumi.runtime.specialSecretSig, value });

function isProperties(value: unknown): value is Properties {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

export async function text(given: unknown): Promise<string> {
  const value = await plain(given);
  return typeof value === "string" ? value : "";
}

/** What was secret stays so. */
export async function edited(given: unknown, path: string[], replacement: unknown, isSecret: boolean): Promise<unknown> {
  const old = await opened(given);
  const [name, ...rest] = path;
  if (name === undefined) {
    return old.isSecret || isSecret ? secret(replacement) : replacement;
  }
  if (old.value === UNKNOWN) {
    return given;
  }
  const properties = (old.value ?? {}) as Properties;
  const value = { ...properties, [name]: await edited(properties[name], rest, replacement, isSecret) };
  return old.isSecret ? secret(value) : value;
}
