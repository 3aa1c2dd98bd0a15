mock_provider "google" {
  mock_resource "google_service_account" {
    defaults = {
      email = "hop-links@acme.iam.gserviceaccount.com"
      name  = "projects/acme/serviceAccounts/hop-links@acme.iam.gserviceaccount.com"
    }
  }
}

override_resource {
  target = google_compute_address.public
  values = { address = "203.0.113.7" }
}

variables {
  project  = "acme"
  region   = "europe-west1"
  domain   = "go.example.com"
  dns_zone = "example"
}

run "defaults" {
  assert {
    condition     = google_storage_bucket.links.location == "EUROPE-WEST1" && google_storage_bucket.links.public_access_prevention == "enforced" && !google_storage_bucket.links.force_destroy
    error_message = "The bucket must be regional, private and safe from a destroy."
  }
  assert {
    condition     = toset([for m in google_storage_bucket_iam_member.hop : m.role]) == toset(["roles/storage.objectViewer", "roles/storage.objectCreator"])
    error_message = "hop may only read, list and create."
  }
  assert {
    condition     = google_service_account_iam_member.workload_identity.member == "serviceAccount:acme.svc.id.goog[hop/${yamldecode(output.helm_values).serviceAccount.name}]"
    error_message = "Workload Identity must name the chart's service account."
  }
  assert {
    condition     = alltrue([for f in fileset(path.module, "*.tf") : !strcontains(file(f), "google_service_account_key")])
    error_message = "The module must make no key."
  }
  assert {
    condition     = google_dns_record_set.public.name == "go.example.com." && one(google_dns_record_set.public.rrdatas) == "203.0.113.7"
    error_message = "The domain must point to the static address."
  }
  assert {
    condition     = yamldecode(output.helm_values).service == { public = { loadBalancerIP = "203.0.113.7" } } && yamldecode(output.helm_values).store == "gs://acme-hop-links"
    error_message = "The chart must get the bucket and the public address, and no admin address."
  }
}

run "admin_address" {
  variables {
    admin = {
      subnetwork    = "default"
      domain        = "hop.corp.example.com"
      dns_zone      = "corp"
      source_ranges = ["198.51.100.0/24"]
    }
  }
  assert {
    condition     = google_compute_address.admin[0].address_type == "INTERNAL" && one(google_dns_record_set.admin[0].rrdatas) == google_compute_address.admin[0].address
    error_message = "The admin name must point to an internal address."
  }
  assert {
    condition     = yamldecode(output.helm_values).service.admin.annotations["networking.gke.io/load-balancer-type"] == "Internal"
    error_message = "The admin load balancer must be internal."
  }
}

run "refuses_bad_input" {
  command = plan
  variables {
    region = "EU"
    domain = "https://go.example.com"
  }
  expect_failures = [var.region, var.domain]
}
