/** As the inputs of the Terraform modules. */
export interface Options {
  onConflict?: "stop" | "ship" | "keep";
  pinnedContainers?: string[];
  removeUndeclared?: boolean;
  deployOwnedContainers?: string[];
  deployOwnedEnvironment?: string[];
  deployOwnedFields?: string[];
  deployOwnedLabels?: string[];
  deployOwnedSecrets?: string[];
  hooks?: Record<string, string>;
  waitSeconds?: number;
}

/** These only make sense for one resource. */
export interface ResourceOptions extends Options {
  imageOverrides?: Record<string, string>;
  previousWorkload?: string;
  cluster?: string;
  service?: string;
  application?: string;
  deploymentGroup?: string;
}

export interface ProgramOptions extends Options {
  /** The stack's Prefix setting. */
  prefix?: string;
  /** Options by a resource's name. */
  resources?: Record<string, ResourceOptions>;
  /** The names of resources to leave alone. */
  unprotected?: string[];
}

const OPTION = /(?<=^|[ `])(on_conflict|pinned_containers|remove_undeclared|deploy_owned_\w+|wait_seconds|image_overrides|previous_workload|deployment_group)\b/g;

/** The stack spells options as Terraform does. */
export function forStack(options: Options): Record<string, unknown> {
  const snake = (name: string) => name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  return Object.fromEntries(Object.entries(options).map(([name, value]) => [snake(name), value]));
}

export function fromStack(message: string): string {
  return message.replace(OPTION, (name) => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()));
}
