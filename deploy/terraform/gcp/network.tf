resource "google_compute_address" "public" {
  project      = var.project
  region       = var.region
  name         = "${var.name}-public"
  address_type = "EXTERNAL"
}

resource "google_dns_record_set" "public" {
  project      = var.project
  managed_zone = var.dns_zone
  name         = "${var.domain}."
  type         = "A"
  ttl          = 300
  rrdatas      = [google_compute_address.public.address]
}

resource "google_compute_address" "admin" {
  count = var.admin == null ? 0 : 1

  project      = var.project
  region       = var.region
  name         = "${var.name}-admin"
  address_type = "INTERNAL"
  subnetwork   = var.admin.subnetwork
}

resource "google_dns_record_set" "admin" {
  count = var.admin == null ? 0 : 1

  project      = var.project
  managed_zone = var.admin.dns_zone
  name         = "${var.admin.domain}."
  type         = "A"
  ttl          = 300
  rrdatas      = [google_compute_address.admin[0].address]
}
