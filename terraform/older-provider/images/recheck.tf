# dev/scripts/write_compat.py derives this file from terraform/images/recheck.tf.

locals {
  # Any other workload points at a revision. A plan may move it to an older one and leave the task definition
  # alone, and that change uses no output of this module, so withholding them would not stop it.
  holds_its_images = contains(["apprunner", "batch", "ecs-family", "lambda"], split("/", var.workload)[0])
}

module "recheck" {
  source = "../../internal/recheck-by-echo"

  given = {
    workload = var.workload
    needed   = local.needs_stack
    stack    = module.stack.settings
    question = jsonencode(local.reply.recheck)
    refusal  = local.refusal
    stops    = var.recheck == "always" || !local.holds_its_images
    warnings = local.warnings
    after    = var.after

    result = local.result
    withheld = merge(local.result, {
      images = tomap({ for name in keys(local.declared) : name => "$WITHHELD: it was deployed after this plan was made. Plan again." })
      memory = ""
    })
  }
}
