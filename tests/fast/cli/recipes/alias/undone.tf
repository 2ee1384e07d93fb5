resource "aws_lambda_alias" "web" {
  name             = var.alias
  function_name    = var.name
  function_version = var.first_version == "7" ? "1" : var.first_version

  lifecycle {
    ignore_changes = [function_version]
  }
}
