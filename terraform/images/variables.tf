# main.tf, ../internal/stack and the stack validate these.

variable "workload" {
  description = "The workload's id: ecs/<cluster>/<service>, apprunner/<service>, lambda/<function>, ecs-schedule/<group>/<name>, ecs-rule/<bus>/<rule>/<target>, ecs-family/<family> or batch/<job definition>. Build it from names that are known at plan time."
  type        = string
  nullable    = false
}

variable "bootstrap_images" {
  description = "The image of each container, by name. It runs until a pipeline deploys another, and ships when you change it. On App Runner and Lambda the one container is named main."
  type        = map(string)
  nullable    = false
}

variable "on_conflict" {
  description = "What happens when the configured image changes after a pipeline has deployed: \"stop\" the plan, \"ship\" the configured image, or \"keep\" the deployed one."
  type        = string
  default     = "stop"
  nullable    = false
}

variable "after" {
  description = "Whatever else the workload waits for, such as a migration. The check at apply time waits for it too. It must not depend on this module."
  type        = any
  default     = null
}

variable "deploy_owned_environment" {
  description = "Environment variables, such as GIT_SHA, that deploys set in a task definition, a Lambda function or an App Runner service. The output `environment` gives their deployed values."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "previous_workload" {
  description = "The id that the workload had before a rename. Until the new one exists, it gets the images of that one."
  type        = string
  default     = null
}

variable "image_overrides" {
  description = "Images, by container, to use whatever is deployed. With one for every container, no stack is needed."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "recheck" {
  description = "What a deploy between plan and apply stops: with \"always\" the apply, and with \"changes\" only what the plan changes with this module's outputs. For an ECS service, a schedule or a rule, it is always the apply."
  type        = string
  default     = "always"
  nullable    = false
}

variable "always_look_up" {
  description = "Ask the platform on every plan, through the stack's lookup function, even when the record can be trusted. Set it under depends_on, or if a pipeline deploys and a configured image may be unknown until apply."
  type        = bool
  default     = false
  nullable    = false
}

variable "prefix" {
  description = "The stack's Prefix setting."
  type        = string
  default     = "/asdeployed"
  nullable    = false
}

variable "region" {
  description = "The region of the workload and the stack, if it is not the provider's."
  type        = string
  default     = null
}
