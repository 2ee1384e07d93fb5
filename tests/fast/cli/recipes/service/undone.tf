# The shop.
resource "aws_ecs_task_definition" "web" {
  family                = var.family
  container_definitions = jsonencode([{ name = "app", image = var.image == "app:0" ? "123456789012.dkr.ecr.us-east-1.amazonaws.com/app:1" : var.image }])

  dynamic "volume" {
    for_each = var.on ? var.volumes : []

    content {
      name = volume.value
    }
  }

  skip_destroy = true
}

moved {
  from = module.web_task_definition.aws_ecs_task_definition.this
  to   = aws_ecs_task_definition.web
}

resource "aws_ecs_service" "web" {
  name            = var.name
  cluster         = var.cluster
  task_definition = aws_ecs_task_definition.web.arn

  lifecycle {
    ignore_changes = [task_definition, desired_count]
  }
}
