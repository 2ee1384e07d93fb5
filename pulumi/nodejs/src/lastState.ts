/** The stack as its last update left it. A transform is told neither generated names nor who uses what. */

import { spawnSync } from "node:child_process";

import * as pulumi from "@pulumi/pulumi";

export const SERVICE = "aws:ecs/service:Service";
export const DEPLOYMENT_GROUP = "aws:codedeploy/deploymentGroup:DeploymentGroup";
export const SAME_NAME =
  "Another resource of its type has the same name. Without this call, first rename one with an alias.";

export interface Entry {
  urn: string;
  type: string;
  id?: string;
  dependencies?: string[];
  outputs?: Record<string, unknown>;
  delete?: boolean;
  external?: boolean;
}

export const stackName = () => `${pulumi.getOrganization()}/${pulumi.getProject()}/${pulumi.getStack()}`;
export const nameIn = (urn: string) => urn.split("::").slice(3).join("::");

export class LastState {
  readonly names: Set<string>;
  private readonly entries: Entry[];
  private readonly renames: [string, string][] = [];

  constructor(entries: Entry[]) {
    this.entries = entries.filter((each) => !each.delete && !each.external);
    this.names = new Set(this.entries.map((each) => nameIn(each.urn)));
  }

  /** It takes no lock, and decrypts nothing. */
  static export(): LastState {
    const command = ["stack", "export", "--non-interactive", "--stack", stackName()];
    const done = spawnSync("pulumi", command, { encoding: "utf8", maxBuffer: Infinity });
    if (done.status !== 0) {
      throw new pulumi.RunError(
        `asdeployed could not run \`pulumi stack export\` (${done.error?.message ?? done.stderr.trim()}). ` +
          "Put `pulumi` on PATH, and if the program is inline, set PULUMI_BACKEND_URL in its process.",
      );
    }
    const exported = JSON.parse(done.stdout) as { deployment?: { resources?: Entry[] } };
    return new LastState(exported.deployment?.resources ?? []);
  }

  /** A component's alias also renames the children whose names start with its own. */
  noteAliases(args: pulumi.ResourceTransformArgs): void {
    for (const old of args.custom ? [] : aliases(args)) {
      this.renames.push([args.name, old]);
    }
  }

  find(args: pulumi.ResourceTransformArgs): Entry | undefined {
    const renames = this.renames.filter(([now]) => args.name.startsWith(now));
    const inherited = renames.map(([now, old]) => old + args.name.slice(now.length));
    for (const name of [args.name, ...aliases(args), ...inherited]) {
      const found = this.ofType(args.type).filter((each) => nameIn(each.urn) === name);
      if (found.length > 1) {
        throw new pulumi.RunError(SAME_NAME);
      }
      if (found[0]) {
        return found[0];
      }
    }
    return undefined;
  }

  ofType(type: string): Entry[] {
    return this.entries.filter((each) => each.type === type);
  }

  /** What this package declared for the resource. */
  ours(name: string, last?: Entry): Entry[] {
    const ends = [`-${name}`, `-${last ? nameIn(last.urn) : name}`];
    return this.entries.filter(({ urn }) => urn.includes("::asdeployed-") && ends.some((end) => urn.endsWith(end)));
  }

  /** Those that may run a task definition. */
  servicesNear(last: Entry | undefined, family: unknown): Entry[] {
    const families = [last?.id, family].filter((name) => typeof name === "string");
    return this.ofType(SERVICE).filter(
      (each) =>
        families.some((name) => String(each.outputs?.taskDefinition).includes(name)) ||
        (last && each.dependencies?.includes(last.urn)),
    );
  }
}

function aliases(args: pulumi.ResourceTransformArgs): string[] {
  const names = (args.opts.aliases ?? []).map((alias) =>
    typeof alias === "string" ? nameIn(alias) : (alias as pulumi.Alias).name,
  );
  return names.filter((name) => typeof name === "string").filter(Boolean);
}
