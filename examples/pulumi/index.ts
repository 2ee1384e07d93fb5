// A pipeline deploys images through CodeDeploy, and `pulumi up` ships every other change.

import * as aws from "@pulumi/aws";
import * as awsx from "@pulumi/awsx";
import * as pulumi from "@pulumi/pulumi";
import { keepDeployedImages } from "asdeployed-pulumi";

keepDeployedImages();

const config = new pulumi.Config();
const cluster = config.require("cluster");
const blue = config.require("blueTargetGroupArn");
const green = config.require("greenTargetGroupArn");

const checkout = new awsx.ecs.FargateService("checkout", {
  cluster,
  networkConfiguration: { subnets: config.requireObject<string[]>("subnets") },
  deploymentController: { type: "CODE_DEPLOY" },
  loadBalancers: [{ targetGroupArn: blue, containerName: "app", containerPort: 80 }],
  taskDefinitionArgs: {
    container: {
      name: "app",
      image: "public.ecr.aws/docker/library/nginx:1.29",
      portMappings: [{ containerPort: 80 }],
      environment: [{ name: "LOG_LEVEL", value: config.get("logLevel") ?? "info" }],
    },
  },
});

const application = new aws.codedeploy.Application("checkout", { name: cluster, computePlatform: "ECS" });

new aws.codedeploy.DeploymentGroup("checkout", {
  appName: application.name,
  deploymentGroupName: "checkout",
  deploymentConfigName: "CodeDeployDefault.ECSAllAtOnce",
  serviceRoleArn: config.require("codeDeployRoleArn"),
  ecsService: { clusterName: cluster, serviceName: checkout.service.name },
  deploymentStyle: { deploymentType: "BLUE_GREEN", deploymentOption: "WITH_TRAFFIC_CONTROL" },
  autoRollbackConfiguration: { enabled: true, events: ["DEPLOYMENT_FAILURE"] },
  blueGreenDeploymentConfig: {
    deploymentReadyOption: { actionOnTimeout: "CONTINUE_DEPLOYMENT" },
    terminateBlueInstancesOnDeploymentSuccess: { action: "TERMINATE" },
  },
  loadBalancerInfo: {
    targetGroupPairInfo: {
      prodTrafficRoute: { listenerArns: [config.require("listenerArn")] },
      targetGroups: [blue, green].map((arn) => ({ name: arn.split("/")[1] })),
    },
  },
});
