/** Calls to the stack. They go through the resource's own provider, and so need no other credentials. */

import * as pulumi from "@pulumi/pulumi";

import { plain, type Properties, text } from "./values";

const LOOKUP_FORMAT = 4;

export interface Companion {
  type: string;
  name: string;
  inputs: Properties;
  aliases: string[];
}

export interface Reply {
  answer?: string;
  message?: string;
  edits: { path: string[]; value: unknown; is_secret: boolean }[];
  ignore_changes: string[] | null;
  replace_on_changes: string[];
  companion: Companion | null;
  warnings: string[];
  definition: Properties | null;
  ahead: Record<string, Reply>;
}

interface Stack {
  lookup_format?: number;
  lookup_function: string;
  rollout_function: string;
}

export interface Region {
  region?: string;
}

export class Lookup {
  private readonly stacks = new Map<string, Promise<Stack | undefined>>();

  constructor(private readonly prefix: string) {}

  /** Undefined in a preview that does not have the provider's settings. */
  async ask(opts: pulumi.ResourceOptions, region: Region, question: Properties): Promise<Reply | undefined> {
    const place = JSON.stringify([await text(opts.provider?.urn), opts.version, region]);
    if (!this.stacks.has(place)) {
      this.stacks.set(place, this.findStack(opts, region));
    }
    const stack = await this.stacks.get(place);
    if (!stack) {
      return undefined;
    }
    const input = JSON.stringify({ ...question, question: "pulumi", rollout_function: stack.rollout_function });
    const called = { functionName: stack.lookup_function, input, ...region };
    const { result } = await invoke("aws:lambda/getInvocation:getInvocation", called, opts);
    const reply = JSON.parse(result as string) as Reply;
    if (reply.answer !== "decided") {
      throw new pulumi.RunError(reply.message ?? "The lookup function failed. See its logs.");
    }
    return reply;
  }

  private async findStack(opts: pulumi.ResourceOptions, region: Region): Promise<Stack | undefined> {
    const path = `${this.prefix}/meta`;
    const found = await invoke("aws:ssm/getParametersByPath:getParametersByPath", { path, ...region }, opts);
    if (Object.keys(found).length === 0 && pulumi.runtime.isDryRun()) {
      return undefined;
    }
    const { names, values } = found as { names?: string[]; values?: string[] };
    const document = values?.[names?.indexOf(`${path}/stack`) ?? -1];
    if (document === undefined) {
      throw new pulumi.RunError(
        `No asdeployed stack was found at ${path}/stack. Deploy one in this resource's account and region, or set ` +
          "`prefix` to its Prefix. To go on without it, name the resource in `unprotected`.",
      );
    }
    const stack = JSON.parse(document) as Stack;
    if ((stack.lookup_format ?? 1) < LOOKUP_FORMAT) {
      throw new pulumi.RunError(`The asdeployed stack at ${this.prefix} is older than this package. Upgrade it.`);
    }
    return stack;
  }
}

async function invoke(token: string, args: pulumi.Inputs, { provider, version }: pulumi.ResourceOptions): Promise<Properties> {
  return ((await plain(await pulumi.runtime.invoke(token, args, { provider, version }))) ?? {}) as Properties;
}
