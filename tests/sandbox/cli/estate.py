"""The workloads of roots/estate, as a pipeline deploys to them and as AWS then reports them."""

PLAIN = ["web", "billing", "search", "worker", "api", "admin"]


class Estate:
    def __init__(self, sandbox, pipeline, name):
        self.sandbox, self.pipeline, self.name = sandbox, pipeline, name
        self.client = lambda service: sandbox.client(service, "ci")
        stock = [(f"{name}-stock", each) for each in ("cart", "billing-site", "search-site")]
        self.services = [*((name, each) for each in (*PLAIN, f"{name}-posse")), *stock]
        self.functions = [f"{name}-resize", f"{name}-thumbnail"]
        self.sites = [f"{name}-site", f"{name}-docs"]

    def deploy(self, image):
        pipeline, name = self.pipeline, self.name
        for cluster, service in self.services:
            variables = {"GIT_SHA": image[-2:]} if service in ("web", "search-site") else {}
            pipeline.deploy(cluster, service, {"app": image}, wait=False, **variables)
        pipeline.deploy_express(name, "express", image)
        pipeline.register(f"{name}-migrate", image)
        pipeline.point_schedule(f"{name}-nightly", pipeline.register(f"{name}-nightly", image))
        pipeline.point_target(f"{name}-hourly", "task", pipeline.register(f"{name}-hourly", image))
        for function in self.functions:
            pipeline.point_alias(function, pipeline.publish_function(function, ImageUri=image))
        for site in self.sites:
            pipeline.deploy_apprunner(site, image, wait=False)
        self.sandbox.wait_for_rollouts(name)
        for cluster, service in (*self.services, (name, "express")):
            self.sandbox.wait_for_record(f"ecs/{cluster}/{service}", images=pipeline.images(cluster, service))
        for site in self.sites:
            self.sandbox.wait_for_record(f"apprunner/{site}", images={"main": image}, status="deployed")

    def deploy_job(self, image):
        properties = self._job()["containerProperties"] | {"image": image}
        self.client("batch").register_job_definition(
            jobDefinitionName=f"{self.name}-report", type="container", containerProperties=properties
        )

    def running(self):
        """By workload, its image and its variables."""
        self.sandbox.wait_for_rollouts(self.name)
        name, found = self.name, {}
        for workload, revision in self.revisions().items():
            app = next(
                e
                for e in self.pipeline.revision(revision)["containerDefinitions"]
                if e["name"] in ("app", "Main")
            )
            found[workload] = app["image"], _variables(app)
        for function in self.functions:
            for workload, qualifier in (
                (f"lambda/{function}", "$LATEST"),
                (f"lambda-alias/{function}/live", "live"),
            ):
                read = self.client("lambda").get_function(FunctionName=function, Qualifier=qualifier)
                found[workload] = read["Code"]["ImageUri"], read["Configuration"]["Environment"]["Variables"]
        for site in self.sites:
            source = self.pipeline.apprunner_source(site)["ImageRepository"]
            variables = source["ImageConfiguration"]["RuntimeEnvironmentVariables"]
            found[f"apprunner/{site}"] = source["ImageIdentifier"], variables
        job = self._job()["containerProperties"]
        return found | {f"batch/{name}-report": (job["image"], _variables(job))}

    def revisions(self):
        name = self.name
        schedule = self.client("scheduler").get_schedule(Name=f"{name}-nightly")["Target"]
        (target,) = self.client("events").list_targets_by_rule(Rule=f"{name}-hourly")["Targets"]
        return {
            **{
                f"ecs/{c}/{s}": self.pipeline.service(c, s)["taskDefinition"]
                for c, s in (*self.services, (name, "express"))
            },
            f"ecs-family/{name}-migrate": f"{name}-migrate",
            f"ecs-schedule/default/{name}-nightly": schedule["EcsParameters"]["TaskDefinitionArn"],
            f"ecs-rule/default/{name}-hourly/task": target["EcsParameters"]["TaskDefinitionArn"],
        }

    def deployments(self):
        described = {f"ecs/{c}/{s}": self.pipeline.service(c, s) for c, s in self.services}
        return {
            workload: (each["createdAt"], each["deployments"][0]["id"])
            for workload, each in described.items()
        }

    def _job(self):
        listed = self.client("batch").describe_job_definitions(
            jobDefinitionName=f"{self.name}-report", status="ACTIVE"
        )
        return max(listed["jobDefinitions"], key=lambda each: each["revision"])


def _variables(container):
    return {each["name"]: each["value"] for each in container["environment"]}


def files_in(root):
    """All but Terraform's own, which a plan may not change either: the state is among them."""
    paths = (each for each in root.rglob("*") if each.is_file() and ".terraform" not in each.parts)
    return {each.relative_to(root).as_posix(): each.read_bytes() for each in paths}
