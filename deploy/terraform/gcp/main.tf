resource "google_storage_bucket" "links" {
  project                     = var.project
  name                        = "${var.project}-${var.name}-links"
  location                    = upper(var.region)
  storage_class               = "STANDARD"
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"

  # A destroy fails while the bucket holds a link.
  force_destroy = false

  # hop cannot overwrite or delete, but people can.
  versioning {
    enabled = true
  }
}

resource "google_service_account" "hop" {
  project      = var.project
  account_id   = "${var.name}-links"
  display_name = "hop URL shortener"
}

resource "google_storage_bucket_iam_member" "hop" {
  for_each = toset(["roles/storage.objectViewer", "roles/storage.objectCreator"])

  bucket = google_storage_bucket.links.name
  role   = each.value
  member = "serviceAccount:${google_service_account.hop.email}"
}

# The pods act as the service account, so no key file exists.
resource "google_service_account_iam_member" "workload_identity" {
  service_account_id = google_service_account.hop.name
  role               = "roles/iam.workloadIdentityUser"
  member             = "serviceAccount:${var.project}.svc.id.goog[${var.namespace}/${var.name}]"
}
