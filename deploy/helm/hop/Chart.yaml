apiVersion: v2
name: hop
description: A URL shortener whose links never break
type: application
version: 0.1.0
appVersion: "0.1.0"
# The pause before shutdown uses the kubelet's own sleep; the image has no shell.
kubeVersion: ">=1.30.0-0"
