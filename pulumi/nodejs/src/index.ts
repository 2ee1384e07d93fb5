/** Keeps `pulumi up` from undoing what a pipeline has deployed. The asdeployed stack makes every decision. */

import { AsyncResource } from "node:async_hooks";

import * as pulumi from "@pulumi/pulumi";

import { Keeper, PROTECTED } from "./keeper";
import { LastState } from "./lastState";
import type { ProgramOptions } from "./options";

export type { Options, ProgramOptions, ResourceOptions } from "./options";

/** Call this once, before the program makes any resource. */
export function keepDeployedImages(options: ProgramOptions = {}): void {
  const state = LastState.export();
  for (const name of madeAlready(pulumi.runtime.getStackResource())) {
    void pulumi.log.warn(`${name}: It is not protected, since it was made before this call. Move the call up.`);
  }
  for (const name of Object.keys(options.resources ?? {}).filter((each) => !state.names.has(each))) {
    void pulumi.log.warn(`${name}: It has options, and the stack has no such resource yet. Check the name.`);
  }
  const keeper = new Keeper(state, options);
  // Unbound, the callback loses the SDK's context in an inline program.
  pulumi.runtime.registerResourceTransform(AsyncResource.bind((args: pulumi.ResourceTransformArgs) => keeper.transform(args)));
}

interface Made {
  __name?: string;
  __pulumiType?: string;
  __childResources?: Set<Made>;
}

/** An import is enough for that, and the SDK's list of them is not public. */
function madeAlready(parent: unknown): string[] {
  return [...((parent as Made | undefined)?.__childResources ?? [])].flatMap((each) =>
    [...PROTECTED, "awsx:ecs:"].some((type) => each.__pulumiType?.startsWith(type)) ? [each.__name ?? ""] : madeAlready(each),
  );
}
