/** The transform: it describes a resource to `lookup`, and does as the reply says. */

import * as pulumi from "@pulumi/pulumi";

import { DEPLOYMENT_GROUP, type Entry, type LastState, nameIn, SAME_NAME, SERVICE, stackName } from "./lastState";
import { type Companion, Lookup, type Region, type Reply } from "./lookup";
import { forStack, fromStack, type Options, type ProgramOptions, type ResourceOptions } from "./options";
import { edited, forEngine, plain, type Properties, text, UNKNOWN } from "./values";

const TASK_DEFINITION = "aws:ecs/taskDefinition:TaskDefinition";
const FUNCTION = "aws:lambda/function:Function";
export const PROTECTED = [TASK_DEFINITION, SERVICE, FUNCTION, "aws:apprunner/service:Service"];
const LISTENER = /^aws:a?lb\/listener(Rule)?:/;
const HAS_IMAGE = /"(image(Uri|Identifier)?|taskDefinition(Arn)?|(container|ecs|node)Properties|functionVersion)":"[^"]/;

type Args = pulumi.ResourceTransformArgs;
type Result = Promise<pulumi.ResourceTransformResult | undefined>;

class Declared extends pulumi.CustomResource {}

export class Keeper {
  private readonly lookup: Lookup;
  private readonly options: Options;
  private readonly resources: Map<string, ResourceOptions>;
  private readonly unprotected: string[];
  private readonly definitions = new Map<string, Properties>();
  private readonly ahead: Reply["ahead"] = {};
  private readonly companions = new Set<string>();

  constructor(
    private readonly state: LastState,
    { prefix = "/asdeployed", resources = {}, unprotected = [], ...options }: ProgramOptions,
  ) {
    this.lookup = new Lookup(prefix);
    this.options = options;
    this.resources = new Map(Object.entries(resources));
    this.unprotected = unprotected;
  }

  async transform(args: Args): Result {
    this.state.noteAliases(args);
    if (!args.custom || this.unprotected.includes(args.name) || this.companions.has(args.name)) {
      return undefined;
    }
    const inputs = (await plain(args.props)) as Properties;
    const isSwitched = LISTENER.test(args.type) && this.state.ofType(DEPLOYMENT_GROUP).length > 0;
    if (isSwitched || (PROTECTED.includes(args.type) && (args.type !== FUNCTION || "imageUri" in inputs))) {
      return this.protect(args, inputs).catch(async (error: unknown) => {
        if (!(error instanceof pulumi.RunError)) {
          throw error;
        }
        // The SDK would bury it in a stack trace.
        await pulumi.log.error(`${args.name}: ${fromStack(error.message)}`);
        throw new pulumi.RunError(`asdeployed stopped at ${args.name}.`);
      });
    }
    if (HAS_IMAGE.test(JSON.stringify(inputs))) {
      await pulumi.log.warn(
        `${args.name}: It is not protected, since asdeployed does not keep the deploys of ${args.type}. ` +
          "If nothing else deploys to it, name it in `unprotected`.",
      );
    }
    return undefined;
  }

  private async protect(args: Args, inputs: Properties): Result {
    const region: Region = typeof inputs.region === "string" ? { region: inputs.region } : {};
    if (region.region === UNKNOWN) {
      return undefined;
    }
    const last = this.state.find(args);
    const isPlain = !args.opts.ignoreChanges?.length && !("deploymentController" in inputs) && !this.resources.has(args.name);
    const ahead = isPlain ? this.ahead[`${String(last?.urn)} ${String(inputs.taskDefinition)}`] : undefined;
    const reply = ahead ?? (await this.lookup.ask(args.opts, region, await this.question(args, inputs, last)));
    if (!reply) {
      return undefined;
    }
    for (const warning of reply.warnings) {
      await pulumi.log.warn(`${args.name}: ${fromStack(warning)}`);
    }
    Object.assign(this.ahead, reply.ahead);
    if (reply.definition) {
      this.definitions.set(args.name, reply.definition);
    }
    if (reply.companion) {
      this.declare(reply.companion, args.opts, region);
    }

    let props = await forEngine(args.props);
    for (const edit of reply.edits) {
      props = await edited(props, edit.path, edit.value, edit.is_secret);
    }
    const opts = {
      ...args.opts,
      ignoreChanges: reply.ignore_changes ?? args.opts.ignoreChanges,
      replaceOnChanges: [...(args.opts.replaceOnChanges ?? []), ...reply.replace_on_changes],
    };
    return { props: props as pulumi.Inputs, opts };
  }

  private async question(args: Args, inputs: Properties, last?: Entry): Promise<Properties> {
    const related = this.state.ours(args.name, last);
    if (args.type === TASK_DEFINITION) {
      related.push(...this.state.servicesNear(last, inputs.family));
    } else if (LISTENER.test(args.type) || "deploymentController" in inputs) {
      related.push(...this.state.ofType(DEPLOYMENT_GROUP));
    }
    // The engine gives a transform a plain list.
    const waitsFor = (args.opts.dependsOn ?? []) as pulumi.Resource[];
    const urns = await Promise.all(waitsFor.map((each) => text(each.urn)));
    const names = new Set(urns.filter((urn) => urn.includes(`${TASK_DEFINITION}::`)).map(nameIn));
    return {
      type: args.type,
      name: args.name,
      stack: stackName(),
      is_preview: pulumi.runtime.isDryRun(),
      inputs,
      ignoring: args.opts.ignoreChanges,
      options: forStack(this.options),
      unprotected: this.unprotected,
      own_options: forStack(this.resources.get(args.name) ?? {}),
      last,
      related,
      definitions: [...names].sort().flatMap((name) => this.definitions.get(name) ?? []),
    };
  }

  /** Nothing may wait for it here: the engine registers it only after this transform. */
  private declare(companion: Companion, { provider, version }: pulumi.ResourceOptions, region: Region): void {
    if (this.companions.has(companion.name)) {
      throw new pulumi.RunError(SAME_NAME);
    }
    this.companions.add(companion.name);
    const aliases = companion.aliases.map((name) => ({ name }));
    new Declared(companion.type, companion.name, { ...companion.inputs, ...region }, { provider, version, aliases });
  }
}
