output "bucket" {
  description = "The bucket that holds the links."
  value       = google_storage_bucket.links.name
}

output "public_address" {
  description = "The address that the short domain points to."
  value       = google_compute_address.public.address
}

output "helm_values" {
  description = "A values file for the Helm chart. It expects the domain's certificate in the Secret NAME-tls."
  value = yamlencode({
    baseURL = "https://${var.domain}"
    store   = "gs://${google_storage_bucket.links.name}"
    tls     = { secretName = "${var.name}-tls" }
    serviceAccount = {
      name        = var.name
      annotations = { "iam.gke.io/gcp-service-account" = google_service_account.hop.email }
    }
    service = merge(
      { public = { loadBalancerIP = google_compute_address.public.address } },
      { for address in google_compute_address.admin : "admin" => {
        type                     = "LoadBalancer"
        loadBalancerIP           = address.address
        loadBalancerSourceRanges = var.admin.source_ranges
        annotations              = { "networking.gke.io/load-balancer-type" = "Internal" }
      } },
    )
  })
}
