variable "template_url" {
  description = "The URL that `asdeployed package` printed for this region. A new one upgrades the stack."
  type        = string
}

variable "settings" {
  description = "The stack's settings, such as StateSources."
  type        = map(string)
  default     = {}
}

variable "central_bus" {
  description = "An event bus that gathers findings, and a role of this account with which EventBridge may put events on it."
  type        = object({ arn = string, role_arn = string })
  default     = null
}
