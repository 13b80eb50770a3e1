#!/bin/sh
# check_registry.sh HOST:PORT ADDRESS
set -eu
status=$(curl --silent --noproxy '*' --max-time 30 --output /dev/null --write-out '%{http_code}' \
    --cacert /etc/slipway/registry/trust/certificate.pem --resolve "$1:$2" "https://$1/v2/") || true
[ "$status" != 401 ] || exit 0
systemctl --quiet disable --now docker-registry
echo "The registry did not ask for a password over TLS, so it has been stopped." \
    "Set ocp_bastion_local_registry_image to an image of registry 2 or 3." >&2
exit 1
