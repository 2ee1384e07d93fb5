"""A program with a workload of each kind, and a pipeline that deploys to them."""

from tests.sandbox.balancers import create_blue_green_listener

KINDS = ("web", "api", "function", "site", "checkout")
NETWORK = {"subnets": ["subnet-a"]}


def of(*path):
    return {"$of": list(path)}


class Shop:
    """`web` is a plain service, `api` is awsx's, and `checkout` is awsx's under CodeDeploy."""

    def __init__(self, sandbox, stack):
        self.sandbox, self.stack, self.name, self.pipeline = sandbox, stack, stack.name, sandbox.pipeline()
        self.kinds, self.first = KINDS, self.push("v1")
        self.role = sandbox.create_role(self.name, "lambda", "codedeploy", "build.apprunner")
        sandbox.client("ecs").create_cluster(clusterName=self.name)
        self.listener, self.blue, self.green = create_blue_green_listener(sandbox, self.name)

    def push(self, tag):
        return self.pipeline.push(self.name, tag)

    def program(self, keep=(), image=None, level="info", count=1):
        """With `keep=None` it lacks our call."""
        image = image or self.first
        variables = [{"name": "LOG_LEVEL", "value": level}]
        container = {
            "name": "app",
            "image": image,
            "portMappings": [{"containerPort": 80}],
            "environment": variables,
        }
        service = {"cluster": self.name, "desiredCount": count, "networkConfiguration": NETWORK}
        fargate = service | {"taskDefinitionArgs": {"container": container}}
        parts = {
            "web": self._web(container, service),
            "api": {"api": {"class": "awsx.ecs.FargateService", "args": fargate}},
            "function": self._function(image, level, count),
            "site": self._site(image, level, count),
            "checkout": self._checkout(fargate),
        }
        resources = {key: resource for kind in self.kinds for key, resource in parts[kind].items()}
        return resources if keep is None else {"keep": dict(keep), **resources}

    def _web(self, container, service):
        task = {"family": f"{self.name}-web", "containerDefinitions": {"$json": [container]}}
        task |= {
            "cpu": "256",
            "memory": "1024",
            "networkMode": "awsvpc",
            "requiresCompatibilities": ["FARGATE"],
        }
        service = service | {"taskDefinition": of("web-task", "arn"), "launchType": "FARGATE"}
        return {
            "web-task": {"class": "aws.ecs.TaskDefinition", "args": task},
            "web": {"class": "aws.ecs.Service", "args": service},
        }

    def _function(self, image, level, count):
        function = {"role": self.role, "packageType": "Image", "imageUri": image, "timeout": 3 + count}
        function["environment"] = {"variables": {"LOG_LEVEL": level}}
        return {"function": {"class": "aws.lambda.Function", "args": function}}

    def _site(self, image, level, count):
        settings = {"port": "80", "runtimeEnvironmentVariables": {"LOG_LEVEL": level}}
        source = {
            "autoDeploymentsEnabled": False,
            "authenticationConfiguration": {"accessRoleArn": self.role},
            "imageRepository": {
                "imageIdentifier": image,
                "imageRepositoryType": "ECR",
                "imageConfiguration": settings,
            },
        }
        site = {"serviceName": self.name, "sourceConfiguration": source, "tags": {"count": str(count)}}
        return {"site": {"class": "aws.apprunner.Service", "args": site}}

    def _checkout(self, fargate):
        balancer = {"targetGroupArn": self.blue, "containerName": "app", "containerPort": 80}
        service = {
            "name": "checkout",
            "deploymentController": {"type": "CODE_DEPLOY"},
            "loadBalancers": [balancer],
        }
        pair = {
            "prodTrafficRoute": {"listenerArns": [self.listener]},
            "targetGroups": [{"name": arn.split("/")[1]} for arn in (self.blue, self.green)],
        }
        group = {
            "appName": of("application", "name"),
            "deploymentGroupName": "checkout",
            "serviceRoleArn": self.role,
            "ecsService": {"clusterName": self.name, "serviceName": of("checkout", "service", "name")},
            "deploymentStyle": {"deploymentType": "BLUE_GREEN", "deploymentOption": "WITH_TRAFFIC_CONTROL"},
            "blueGreenDeploymentConfig": {
                "deploymentReadyOption": {"actionOnTimeout": "CONTINUE_DEPLOYMENT"},
                "terminateBlueInstancesOnDeploymentSuccess": {"action": "TERMINATE"},
            },
            "loadBalancerInfo": {"targetGroupPairInfo": pair},
        }
        return {
            "checkout": {"class": "awsx.ecs.FargateService", "args": fargate | service},
            "application": {
                "class": "aws.codedeploy.Application",
                "args": {"name": self.name, "computePlatform": "ECS"},
            },
            "group": {"class": "aws.codedeploy.DeploymentGroup", "args": group},
        }

    def up(self, program=None, **options):
        said = self.stack.up(program or self.program(), **options)
        self.sandbox.wait_for_rollouts(self.name)
        return said

    def workloads(self):
        """By kind, with the names that Pulumi generated."""
        found = {}
        for each in self.stack.resources():
            if each["type"] == "aws:ecs/service:Service":
                found[each["outputs"]["name"].removeprefix("new-").partition("-")[0]] = (
                    f"ecs/{self.name}/{each['outputs']['name']}"
                )
            elif each["type"] == "aws:lambda/function:Function":
                found["function"] = f"lambda/{each['id']}"
        return found | ({"site": f"apprunner/{self.name}"} if "site" in self.kinds else {})

    def urn(self, kind, name):
        (urn,) = [each["urn"] for each in self.stack.resources() if each["urn"].endswith(f":{kind}::{name}")]
        return urn

    def deploy(self, tag, **variables):
        """As a pipeline does. Returns the image."""
        image = self.push(tag)
        for kind, workload in self.workloads().items():
            name = workload.rpartition("/")[2]
            if kind == "function":
                if variables:
                    given = {"Variables": self.running()[kind][1] | variables}
                    self.pipeline.client("lambda").update_function_configuration(
                        FunctionName=name, Environment=given
                    )
                self.pipeline.deploy_function(name, image)
            elif kind == "site":
                self.pipeline.deploy_apprunner(name, image, wait=False, **variables)
            elif kind == "checkout":
                self.pipeline.deploy_blue_green(self.name, "checkout", image, wait=False)
            else:
                self.pipeline.deploy(self.name, name, image, wait=False, **variables)
        self.sandbox.wait_for_rollouts(self.name)
        return image

    def running(self):
        """By kind, the image and the variables, as AWS reports them."""
        return {kind: self._running(kind, each.rpartition("/")[2]) for kind, each in self.workloads().items()}

    def all_on(self, image, level="info", **variables):
        return dict.fromkeys(self.kinds, (image, {"LOG_LEVEL": level, **variables}))

    def _running(self, kind, name):
        if kind == "function":
            function = self.sandbox.client("lambda").get_function(FunctionName=name)
            return function["Code"]["ImageUri"], function["Configuration"]["Environment"]["Variables"]
        if kind == "site":
            source = self.pipeline.apprunner_source(name)["ImageRepository"]
            return source["ImageIdentifier"], source["ImageConfiguration"]["RuntimeEnvironmentVariables"]
        service = self.pipeline.service(self.name, name)
        primary = next((each for each in service.get("taskSets", []) if each["status"] == "PRIMARY"), service)
        (container,) = self.pipeline.revision(primary["taskDefinition"])["containerDefinitions"]
        return container["image"], {each["name"]: each["value"] for each in container["environment"]}
