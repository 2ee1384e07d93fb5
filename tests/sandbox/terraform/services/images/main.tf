# One service of a fleet, on terraform/images, with the settings that the docs give.

variable "given" {
  type = any
}

module "deployed" {
  source = "../../../../../terraform/images"

  workload         = try(var.given.workload, "ecs/${var.given.cluster}/${var.given.name}")
  bootstrap_images = { for container in var.given.containers : container.name => container.image }
  prefix           = var.given.prefix
  image_overrides  = var.given.image_overrides
  always_look_up   = var.given.always_look_up

  previous_workload        = try(var.given.previous_workload, null)
  on_conflict              = try(var.given.on_conflict, null)
  after                    = try(var.given.after, null)
  recheck                  = try(var.given.recheck, null)
  deploy_owned_environment = try(var.given.deploy_owned_environment, null)
}

resource "aws_ecs_task_definition" "this" {
  family       = var.given.family
  memory       = var.given.memory
  track_latest = true
  skip_destroy = true

  container_definitions = jsonencode([
    for container in var.given.containers : merge(container, {
      image       = module.deployed.images[container.name]
      environment = concat(try(container.environment, []), [for name, value in module.deployed.environment[container.name] : { name = name, value = value }])
    })
  ])
}

# As stock modules find the highest revision.
data "aws_ecs_task_definition" "highest" {
  count           = try(var.given.takes_highest_revision, false) ? 1 : 0
  task_definition = aws_ecs_task_definition.this.family
  depends_on      = [aws_ecs_task_definition.this]
}

resource "aws_ecs_service" "this" {
  count           = 1
  name            = var.given.name
  cluster         = var.given.cluster
  task_definition = "${var.given.family}:${max(aws_ecs_task_definition.this.revision, data.aws_ecs_task_definition.highest[*].revision...)}"
  desired_count   = 1

  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }

  lifecycle {
    precondition {
      condition     = try(var.given.fails_at_apply, false) ? timestamp() == "" : true
      error_message = "The test makes ${var.given.name} fail."
    }
  }
}
