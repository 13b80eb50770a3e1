#!/bin/sh
# check_registry.sh HOST:PORT ADDRESS. Fails unless the registry asks for a password over TLS.
#
# A cluster may depend on the registry, so stop it only if it is confirmed to be unprotected.
set -eu
registry=$1 address=$2 secrets=/etc/slipway/registry

status() {
    scheme=$1 && shift
    curl --silent --noproxy '*' --max-time 20 --output /dev/null --write-out '%{http_code}' \
        --resolve "$registry:$address" "$@" "$scheme://$registry/v2/" || true
}

[ "$(status https --show-error --retry 3 --cacert $secrets/trust/certificate.pem)" != 401 ] || exit 0
case "$(status https --insecure) $(status http)" in
    200\ * | *\ 200 | *\ 401)
        systemctl --quiet disable --now docker-registry
        echo "The registry did not ask for a password over TLS, so it has been stopped." \
            "Set ocp_bastion_local_registry_image to an image of registry 2 or 3." >&2
        ;;
    *)
        echo "The registry does not answer as $registry. If its certificate has another name," \
            "and no cluster uses it yet, delete $secrets and stop docker-registry. Then run again." >&2
        ;;
esac
exit 1
