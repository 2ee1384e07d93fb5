// As ../program.py, or with `module` a whole program. There is no language host for Node, so it runs inline.
const { readFileSync } = require("node:fs");
const pulumi = require("@pulumi/pulumi");
const { LocalWorkspace } = require("@pulumi/pulumi/automation");

const steps = JSON.parse(readFileSync("program.json", "utf8"));
const made = {};
const mapped = (object, change) => Object.fromEntries(Object.entries(object).map(([k, v]) => change(k, v)));
const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const camelKeys = (options) => mapped(options, (name, value) => [camel(name), value]);

function resolved(value) {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(resolved);
  if (value.$secret) return pulumi.secret(value.$secret);
  if (value.$json) return pulumi.jsonStringify(resolved(value.$json));
  if (value.$of) return value.$of.reduce((found, name) => found[name], made);
  if (value.$after) return made[value.$after[0]].id.apply(() => value.$after[1]);
  return mapped(value, (name, each) => [name, resolved(each)]);
}

async function program() {
  for (const [key, step] of Object.entries(steps)) {
    if (key === "module") {
      require(step);
    } else if (key === "keep") {
      const resources = mapped(step.resources ?? {}, (name, options) => [name, camelKeys(options)]);
      require("asdeployed-pulumi").keepDeployedImages({ ...camelKeys(step), resources });
    } else {
      const [name, ...path] = step.class.split(".");
      const Kind = path.reduce((found, part) => found[part], require(`@pulumi/${name}`));
      made[key] = new Kind(step.name ?? key, resolved(step.args), resolved(step.opts ?? {}));
    }
  }
}

async function main(stackName, command, options) {
  const stack = await LocalWorkspace.selectStack({ projectName: "shop", stackName, program }, { workDir: "." });
  await stack[command]({ ...JSON.parse(options), color: "never", onOutput: (text) => process.stdout.write(text) });
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(String(error).slice(-3000));
  process.exit(1);
});
