resource "aws_lambda_function" "web" {
  function_name = var.name
  image_uri     = (var.image == "app:0" ? "123456789012.dkr.ecr.us-east-1.amazonaws.com/app:1" : var.image) # From CI.

  lifecycle {
    ignore_changes = [image_uri]
  }
}
