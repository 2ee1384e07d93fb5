# Part of an account's baseline. Keep it out of the roots that call our modules, since their plans need the stack.

resource "aws_cloudformation_stack" "asdeployed" {
  name         = "asdeployed"
  template_url = var.template_url
  capabilities = ["CAPABILITY_IAM"]
  parameters   = var.settings
}

# Sends this account's findings to one bus for the whole organisation.
resource "aws_cloudwatch_event_rule" "findings" {
  count         = var.central_bus == null ? 0 : 1
  name          = "asdeployed-findings"
  event_pattern = jsonencode({ source = ["asdeployed"] })
}

resource "aws_cloudwatch_event_target" "findings" {
  count    = var.central_bus == null ? 0 : 1
  rule     = aws_cloudwatch_event_rule.findings[0].name
  arn      = var.central_bus.arn
  role_arn = var.central_bus.role_arn
}
