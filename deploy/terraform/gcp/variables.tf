variable "project" {
  description = "The project that holds the GKE cluster, and will hold everything made here."
  type        = string
}

variable "region" {
  description = "The cluster's region, such as europe-west1."
  type        = string

  validation {
    condition     = can(regex("^[a-z]+-[a-z]+[0-9]+$", var.region))
    error_message = "Give a region such as europe-west1, not a zone or a multi-region."
  }
}

variable "name" {
  description = "Names the service accounts and addresses, and the bucket after the project."
  type        = string
  default     = "hop"
}

variable "namespace" {
  description = "The Kubernetes namespace of the Helm release."
  type        = string
  default     = "hop"
}

variable "domain" {
  description = "The short domain, such as go.example.com."
  type        = string

  validation {
    condition     = can(regex("^([a-z0-9-]+\\.)+[a-z0-9-]+$", var.domain))
    error_message = "Give a lower-case host name, with no scheme or final dot."
  }
}

variable "dns_zone" {
  description = "The name of the public Cloud DNS zone that holds the domain."
  type        = string
}

variable "admin" {
  description = "An internal address and DNS record for the admin port, and the ranges that may use it. Without it the port is reachable only inside the cluster."
  type = object({
    subnetwork    = string
    domain        = string
    dns_zone      = string
    source_ranges = list(string)
  })
  default = null
}
